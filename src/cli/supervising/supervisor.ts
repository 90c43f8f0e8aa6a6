import { setTimeout as delay } from 'node:timers/promises';
import { sum } from '../../common/collections.js';
import { counted } from '../../common/counted.js';
import { formatDiagnostic } from '../../common/diagnostic.js';
import { SpaceUnitError } from '../../common/errors.js';
import { untilAborted } from '../../common/timeout.js';
import { GigaSpace } from '../../space/api/giga-space.js';
import { SpaceProxy } from '../../space/api/space-proxy.js';
import { planToStart } from '../../unit/plan-unit.js';
import type { Deployment } from '../running/deployment.js';
import type { Report } from '../running/report.js';
import type { Run } from '../running/run-unit.js';
import { InstanceSlot } from './instance-slot.js';
import type { FeedTarget } from './messages.js';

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
  static async start(run: Run): Promise<Supervisor> {
    const { path, start, stop, logger, serving } = run;
    const { settings, diagnostics } = await planToStart(path, { ...start, logger });
    for (const warning of diagnostics) logger.warn({}, formatDiagnostic(warning));
    const supervisor = new Supervisor(run);
    serving?.showSlots(supervisor.#slots);
    const { numberOfInstances, numberOfBackups } = settings.clusterInfo;
    process.on('exit', () => supervisor.#slots.forEach(({ current }) => current?.kill()));
    // The backups come second, so that they begin as backups.
    for (let backupId = 0; backupId <= numberOfBackups; backupId++) {
      const slots = Array.from({ length: numberOfInstances }, (_, at) =>
        supervisor.#addSlot({ partitions: numberOfInstances, instance: at + 1, backupId }),
      );
      const targets = await untilAborted(Promise.all(slots.map((slot) => slot.fill())), stop.signal);
      supervisor.#targets ??= targets?.[0];
      if (!stop.signal.aborted) continue;
      await supervisor.stop();
      throw new SpaceUnitError(stop.crashed ? `${path} could not be started` : `${path} was stopped while it started`);
    }
    return supervisor;
  }

  private constructor(private readonly run: Run) {}

  get processed(): number {
    return sum(this.#slots, ({ earlier, current }) => earlier.processed + (current?.status.processed ?? 0));
  }

  async targetOf(typeName: string): Promise<GigaSpace> {
    const { space: name, defaultWriteLease, propertyTypes } = this.#targets!.get(typeName)!;
    const space = new SpaceProxy({ name, grid: this.run.start.grid!, logger: this.run.logger });
    this.#proxies.push(space);
    await space.open();
    for (const [property, type] of propertyTypes) space.types.of(typeName).propertyTypes.set(property, type);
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
    const unreported = sum(this.#slots, ({ earlier }) => earlier.unreported);
    const died = counted(unreported, 'process', 'processes');
    if (unreported > 0) this.run.logger.warn({}, `The summary leaves out the work of ${died} that died`);
    return reports;
  }

  #addSlot(place: { partitions: number; instance: number; backupId: number }): InstanceSlot {
    const { path, start, log, feeds, serving, stop } = this.run;
    const { instance, backupId } = place;
    const assignment = {
      path,
      label: backupId === 0 ? String(instance) : `${instance}_${backupId}`,
      start: { ...start, ...place, backupId: backupId || undefined },
      log: { logLevel: log.logLevel, logFormat: log.logFormat },
      fedTypes: this.#slots.length === 0 ? feeds.map(({ typeName }) => typeName) : [],
      hasConsole: serving !== undefined,
    };
    const slot = new InstanceSlot(assignment, this.run, {
      closing: AbortSignal.any([this.#closing.signal, stop.signal]),
      onFailure: (messages) => this.#showOnce(messages),
      onGivenUp: (lost) => this.#lose(lost),
    });
    this.#slots.push(slot);
    return slot;
  }

  #showOnce(messages: readonly string[]): void {
    if (messages.join() !== this.#lastFailure) for (const message of messages) this.run.logger.error({}, message);
    this.#lastFailure = messages.join();
  }

  /** A unit that has been running goes on for as long as each partition has a process. */
  #lose({ instance, hasStarted }: InstanceSlot): void {
    const isServed = this.#slots.some((slot) => slot.instance === instance && !slot.isGivenUp);
    if (!hasStarted || !isServed) this.run.stop.fail();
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
