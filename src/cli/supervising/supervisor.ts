import { sum } from '../../common/collections.js';
import { counted } from '../../common/counted.js';
import { formatDiagnostic } from '../../common/diagnostic.js';
import { untilAborted } from '../../common/timeout.js';
import type { PlannedMember } from '../../unit/plan-group.js';
import type { Report } from '../running/report.js';
import type { Run } from '../running/run-unit.js';
import { InstanceSlot } from './instance-slot.js';
import type { FeedTargets } from './messages.js';

/** Runs every instance and backup of a unit, each in a process of its own. */
export class Supervisor {
  readonly slots: InstanceSlot[] = [];
  targets: FeedTargets | undefined;
  readonly #closing = new AbortController();
  /** Its name, if the run has other units too. */
  readonly #unit: string | undefined;
  #lastFailure = '';

  constructor(
    readonly member: PlannedMember,
    private readonly run: Run,
    private readonly spacesFirst: boolean,
  ) {
    this.#unit = run.paths.length > 1 ? member.name : undefined;
  }

  get processed(): number {
    return sum(this.slots, ({ earlier, current }) => earlier.processed + (current?.status.processed ?? 0));
  }

  /** Resolves when all have started, or when the run is to stop. The warnings are shown here, once for all. */
  async start(): Promise<void> {
    const { stop, logger } = this.run;
    const { settings, diagnostics } = this.member.planned;
    for (const warning of diagnostics) logger.warn({}, formatDiagnostic(warning));
    const { numberOfInstances, numberOfBackups } = settings.clusterInfo;
    // The backups come second, so that they begin as backups.
    for (let backupId = 0; backupId <= numberOfBackups && !stop.signal.aborted; backupId++) {
      const slots = Array.from({ length: numberOfInstances }, (_, at) =>
        this.#addSlot({ partitions: numberOfInstances, instance: at + 1, backupId }),
      );
      const targets = await untilAborted(Promise.all(slots.map((slot) => slot.fill())), stop.signal);
      this.targets ??= targets?.[0];
    }
  }

  stopRestarting(): void {
    this.#closing.abort();
  }

  /** The backups go first, or they would take over. */
  async stop(): Promise<Report[]> {
    this.stopRestarting();
    const primaries = this.slots.filter(({ current }) => current?.status.isPrimary);
    const reports = this.slots.flatMap(({ earlier }) => earlier.reports);
    for (const slots of [this.slots.filter((slot) => !primaries.includes(slot)), primaries]) {
      reports.push(...(await Promise.all(slots.map((slot) => slot.stop()))).flat());
    }
    const unreported = sum(this.slots, ({ earlier }) => earlier.unreported);
    const died = counted(unreported, 'process', 'processes');
    if (unreported > 0) this.run.logger.warn({}, `The summary leaves out the work of ${died} that died`);
    return reports.map((report) => ({ ...report, unit: this.#unit }));
  }

  #addSlot(place: { partitions: number; instance: number; backupId: number }): InstanceSlot {
    const { start, log, feeds, serving, stop } = this.run;
    const { instance, backupId } = place;
    const suffix = backupId === 0 ? String(instance) : `${instance}_${backupId}`;
    const assignment = {
      path: this.member.path,
      unit: this.#unit,
      label: this.#unit ? `${this.#unit}/${suffix}` : suffix,
      start: { ...start, ...place, backupId: backupId || undefined, spacesFirst: this.spacesFirst },
      log: { logLevel: log.logLevel, logFormat: log.logFormat },
      fedTypes: this.slots.length === 0 ? feeds.map(({ typeName }) => typeName) : [],
      hasConsole: serving !== undefined,
    };
    const slot = new InstanceSlot(assignment, this.run, {
      closing: AbortSignal.any([this.#closing.signal, stop.signal]),
      onFailure: (messages) => this.#showOnce(messages),
      onGivenUp: (lost) => this.#lose(lost),
    });
    this.slots.push(slot);
    return slot;
  }

  #showOnce(messages: readonly string[]): void {
    if (messages.join() !== this.#lastFailure) for (const message of messages) this.run.logger.error({}, message);
    this.#lastFailure = messages.join();
  }

  /** A unit that has been running goes on for as long as each partition has a process. */
  #lose({ instance, hasStarted }: InstanceSlot): void {
    const isServed = this.slots.some((slot) => slot.instance === instance && !slot.isGivenUp);
    if (!hasStarted || !isServed) this.run.stop.fail();
  }

  /** What each process had done when it was idle. Undefined if one is missing, or a partition has no primary. */
  async idleMarks(): Promise<string | undefined> {
    const slots = this.slots.filter(({ isGivenUp }) => !isGivenUp);
    const answers = await Promise.all(
      slots.map(async ({ instance, current }) => ({ instance, pid: current?.pid, status: await current?.drained() })),
    );
    const led = new Set(answers.filter(({ status }) => status?.isPrimary).map(({ instance }) => instance));
    return answers.every(({ instance, status }) => status && led.has(instance)) ? JSON.stringify(answers) : undefined;
  }
}
