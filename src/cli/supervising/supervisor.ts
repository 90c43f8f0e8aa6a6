import { setTimeout as delay } from 'node:timers/promises';
import { formatDiagnostic } from '../../common/diagnostic.js';
import { SpaceUnitError } from '../../common/errors.js';
import type { Logger } from '../../common/logger.js';
import { GigaSpace } from '../../space/api/giga-space.js';
import { SpaceProxy } from '../../space/api/space-proxy.js';
import { parseAddress } from '../../connectors/valkey/address.js';
import { planToStart } from '../../unit/plan-unit.js';
import type { Deployment } from '../running/deployment.js';
import type { Report } from '../running/report.js';
import type { RunOptions } from '../running/run-unit.js';
import type { Serving } from '../running/serving.js';
import type { StopRequests } from '../running/stop-requests.js';
import { counted } from '../wording.js';
import type { FeedTarget } from './messages.js';
import { InstanceSlot, type SlotOptions } from './instance-slot.js';

/** A process that is silent for so many of the primary's leases is hung: a minute by default. */
const SILENT_LEASES = 20;
/** A run that is meant to end does not restart an instance for ever. */
const MOST_FAILURES_UNTIL_IDLE = 5;
const RECHECK = 100;

/** Runs every instance and backup of a unit, each in a process of its own, and feeds them through the grid. */
export class Supervisor implements Deployment {
  readonly isWhole = true;
  readonly #slots: InstanceSlot[] = [];
  readonly #proxies: SpaceProxy[] = [];
  readonly #closing = new AbortController();
  #targets: ReadonlyMap<string, FeedTarget> | undefined;
  #lastFailure = '';

  /** Resolves when all have started. The configuration is checked here first, so that each fault is shown once. */
  static async start(
    path: string,
    options: RunOptions,
    stop: StopRequests,
    logger: Logger,
    serving: Serving | undefined,
  ): Promise<Supervisor> {
    const { settings, diagnostics } = await planToStart(path, { ...options.start, logger });
    for (const warning of diagnostics) logger.warn({}, formatDiagnostic(warning));
    const supervisor = new Supervisor(settings.grid!, stop, logger, serving);
    serving?.showSlots(supervisor.#slots);
    const { numberOfInstances, numberOfBackups } = settings.clusterInfo;
    process.on('exit', () => supervisor.#slots.forEach(({ current }) => current?.kill()));
    // The backups come second, so that they begin as backups.
    for (let backupId = 0; backupId <= numberOfBackups; backupId++) {
      const slots = Array.from({ length: numberOfInstances }, (_, at) =>
        supervisor.#addSlot(path, options, { partitions: numberOfInstances, instance: at + 1, backupId }),
      );
      const targets = await untilAborted(Promise.all(slots.map((slot) => slot.fill())), stop.signal);
      supervisor.#targets ??= targets?.[0];
      if (!stop.signal.aborted) continue;
      await supervisor.stop();
      throw new SpaceUnitError(stop.crashed ? `${path} could not be started` : `${path} was stopped while it started`);
    }
    return supervisor;
  }

  private constructor(
    private readonly grid: string,
    private readonly stopRequests: StopRequests,
    private readonly logger: Logger,
    private readonly serving: Serving | undefined,
  ) {}

  get processed(): number {
    return this.#slots.reduce(
      (sum, { earlier, current }) => sum + earlier.processed + (current?.status.processed ?? 0),
      0,
    );
  }

  async targetOf(typeName: string): Promise<GigaSpace> {
    const { space: name, defaultWriteLease } = this.#targets!.get(typeName)!;
    const space = new SpaceProxy({ name, grid: this.grid, logger: this.logger });
    this.#proxies.push(space);
    await space.open();
    return new GigaSpace({ space, defaultWriteLease });
  }

  /** One partition's output can be another's input, so all have to be idle twice with nothing done in between. */
  async drained(signal: AbortSignal): Promise<void> {
    for (let last: string | undefined; !signal.aborted;) {
      const marks = await untilAborted(this.#idleMarks(), signal);
      if (marks !== undefined && marks === last) return;
      last = marks;
      if (marks === undefined) await delay(RECHECK);
    }
  }

  /** The backups go first, or they would take over. */
  async stop(): Promise<Report[]> {
    this.#closing.abort();
    await Promise.all(this.#proxies.map((proxy) => proxy.destroy()));
    const primaries = this.#slots.filter(({ current }) => current?.status.isPrimary);
    const reports = this.#slots.flatMap(({ earlier }) => earlier.reports);
    for (const slots of [this.#slots.filter((slot) => !primaries.includes(slot)), primaries]) {
      reports.push(...(await Promise.all(slots.map((slot) => slot.stop()))).flat());
    }
    const unreported = this.#slots.reduce((sum, { earlier }) => sum + earlier.unreported, 0);
    if (unreported > 0) {
      this.logger.warn(
        {},
        `The summary leaves out the work of ${counted(unreported, 'process', 'processes')} that died`,
      );
    }
    return reports;
  }

  #addSlot(
    path: string,
    options: RunOptions,
    place: { partitions: number; instance: number; backupId: number },
  ): InstanceSlot {
    const { instance, backupId } = place;
    const { logLevel, logFormat } = options.log;
    const assignment = {
      path,
      label: backupId === 0 ? String(instance) : `${instance}_${backupId}`,
      start: { ...options.start, ...place, backupId: backupId || undefined },
      log: { logLevel, logFormat },
      fedTypes: this.#slots.length === 0 ? options.feeds.map(({ typeName }) => typeName) : [],
      hasConsole: this.serving !== undefined,
    };
    const slotOptions: SlotOptions = {
      logger: this.logger,
      longestSilence: SILENT_LEASES * parseAddress(this.grid).primaryLease,
      mostFailures: options.exitWhenIdle ? MOST_FAILURES_UNTIL_IDLE : Infinity,
      closing: AbortSignal.any([this.#closing.signal, this.stopRequests.signal]),
      paused: () => this.serving?.paused ?? [],
      onFailure: (messages) => this.#showOnce(messages),
      onStarted: (slot) => this.serving?.onStarted(slot),
      onGivenUp: (slot) => this.#lose(slot),
    };
    const slot = new InstanceSlot(assignment, slotOptions);
    this.#slots.push(slot);
    return slot;
  }

  #showOnce(messages: readonly string[]): void {
    if (messages.join() !== this.#lastFailure) for (const message of messages) this.logger.error({}, message);
    this.#lastFailure = messages.join();
  }

  /** A unit that has been running goes on for as long as each partition has a process. */
  #lose({ instance, hasStarted }: InstanceSlot): void {
    const isServed = this.#slots.some((slot) => slot.instance === instance && !slot.isGivenUp);
    if (!hasStarted || !isServed) this.stopRequests.fail();
  }

  /** What each process had done when it was idle. Undefined if one is missing, or a partition has no primary. */
  async #idleMarks(): Promise<string | undefined> {
    const slots = this.#slots.filter(({ isGivenUp }) => !isGivenUp);
    const answers = await Promise.all(
      slots.map(async ({ instance, current }) => ({ instance, pid: current?.pid, status: await current?.drained() })),
    );
    const led = new Set(answers.filter(({ status }) => status?.isPrimary).map(({ instance }) => instance));
    return answers.every(({ instance, status }) => status && led.has(instance)) ? JSON.stringify(answers) : undefined;
  }
}

function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => resolve(undefined);
    if (signal.aborted) giveUp();
    signal.addEventListener('abort', giveUp);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', giveUp));
  });
}
