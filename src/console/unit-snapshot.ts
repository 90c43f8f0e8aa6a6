import { sum, groupBy } from '../common/collections.js';
import { withTimeout } from '../common/timeout.js';
import { addLedgers } from '../space/stores/ledger.js';
import type { AgentCalls } from './agent/remote.js';
import type { ContainerSnapshot, Scope, Snapshot, SpaceSnapshot } from './agent/snapshot.js';
import type {
  ContainerStatus,
  InstanceStatus,
  LedgerStatus,
  RolloverStatus,
  ScheduleStatus,
  SpaceStatus,
} from './api-types.js';
import { combineSchedules } from './schedules.js';
import type { Member } from './site.js';

/** An instance that takes longer than this over its snapshot counts as down, in milliseconds. */
const TIMEOUT = 5000;
const MOST_TROUBLED_FIRST = ['needs-setup', 'retrying', 'pausing', 'running', 'paused', 'standing-by'] as const;

/** What one member says of one container or space. */
export interface Reading<Thing> {
  readonly member: Member & { readonly agent: AgentCalls };
  readonly of: Thing;
  /** False if another member's reading has the same entries, which must not be counted twice. */
  readonly counts: boolean;
}

/** The state of every member at one moment, and what that adds up to. */
export class UnitSnapshot {
  static async take(members: readonly Member[], withBacklogs: boolean): Promise<UnitSnapshot> {
    const snapshots = await Promise.all(
      members.map(
        async ({ agent }) => agent && withTimeout(TIMEOUT, agent.snapshot(withBacklogs)).catch(() => undefined),
      ),
    );
    return new UnitSnapshot(members.map((member, at) => ({ member, snapshot: snapshots[at] })));
  }

  private constructor(private readonly all: readonly { member: Member; snapshot: Snapshot | undefined }[]) {}

  get instances(): InstanceStatus[] {
    return this.all.map(({ member: { name, partition, pid, agent }, snapshot }) => ({
      name,
      partition,
      role: snapshot?.role ?? (pid !== undefined && !agent ? 'starting' : 'down'),
      pid: pid ?? null,
      entries: snapshot ? sum(snapshot.spaces, ({ scope, entries }) => (scope === 'partition' ? entries : 0)) : null,
    }));
  }

  get reachesGrid(): boolean {
    return this.all.every(({ snapshot }) => snapshot?.reachesGrid ?? true);
  }

  get hasAllPrimaries(): boolean {
    const partitions = groupBy(this.all, ({ member }) => `${member.unit}/${member.partition}`);
    return [...partitions.values()].every((all) => all.some(({ snapshot }) => snapshot?.role === 'primary'));
  }

  /** Each as the instance that is moving a date sees it, or else one that has failed to. */
  get rollovers(): RolloverStatus[] {
    const all = this.all.flatMap(({ snapshot }) => snapshot?.rollovers ?? []);
    return [...groupBy(all, ({ name }) => name).values()].map(
      (views) => views.find(({ rolling }) => rolling) ?? views.find(({ lastError }) => lastError) ?? views[0]!,
    );
  }

  get scheduleReadings(): { member: Member; of: ScheduleStatus }[] {
    return this.all.flatMap(({ member, snapshot }) => snapshot?.schedules.map((of) => ({ member, of })) ?? []);
  }

  get schedules(): ScheduleStatus[] {
    return combineSchedules(this.scheduleReadings.map(({ of }) => of));
  }

  get spaceReadings() {
    return this.#readings(({ spaces }) => spaces);
  }

  get containerReadings() {
    return this.#readings(({ containers }) => containers);
  }

  get spaces(): SpaceStatus[] {
    return [...this.spaceReadings.values()].map((readings) => {
      // A space with a data directory is in one process.
      const { name, storage, partitions, onlyOnDisk, diskUse } = readings[0]!.of;
      const entries = sum(readings, ({ of, counts }) => (counts ? of.entries : 0));
      const types = [...new Set(readings.flatMap(({ of }) => of.types))].sort();
      return { name, storage, partitions, entries, onlyOnDisk, diskUse, types, ledger: this.#ledgerOf(readings) };
    });
  }

  get containers(): ContainerStatus[] {
    const byWhole = groupBy(this.containerReadings.values(), ([first]) => first!.of.partOf);
    return (byWhole.get(undefined) ?? []).map(combine).map((whole) => {
      const archives = byWhole.get(whole.name)?.map(combine);
      return archives ? { ...whole, archives } : whole;
    });
  }

  #backlogsOf(space: string, typeName: string): Pick<LedgerStatus, 'backlogs'> {
    const archives = [...this.containerReadings.values()]
      .filter((readings) => readings.some(({ of }) => of.partOf && of.space === space && of.typeName === typeName))
      .map(combine)
      .flatMap(({ name, backlog }) => (backlog === null ? [] : [[name, backlog] as const]));
    return archives.length > 0 ? { backlogs: Object.fromEntries(archives) } : {};
  }

  /** A sum that lacked a partition would look like a loss. */
  #ledgerOf(readings: readonly Reading<SpaceSnapshot>[]): LedgerStatus[] | null {
    const distinct = readings.filter(({ counts }) => counts);
    const isCovered = (partition: number): boolean =>
      distinct.some(({ member, of }) => of.ledger && (of.scope === 'unit' || member.partition === partition));
    const ofUnit = this.all.filter(({ member }) => member.unit === distinct[0]!.member.unit);
    if (!ofUnit.every(({ member }) => isCovered(member.partition))) return null;
    const lines = addLedgers(distinct.flatMap(({ of }) => of.ledger ?? []));
    return lines.map(({ typeName, ...figures }) => ({
      type: typeName,
      ...figures,
      ...this.#backlogsOf(readings[0]!.of.name, typeName),
    }));
  }

  /** By name. Primaries come first, so that their figures are those that count. */
  #readings<Thing extends { name: string; scope: Scope; space?: string; partition?: number | undefined }>(
    pick: (snapshot: Snapshot) => readonly Thing[],
  ) {
    const byName = new Map<string, Reading<Thing>[]>();
    for (const role of ['primary', 'backup']) {
      for (const { member, snapshot } of this.all) {
        for (const of of snapshot?.role === role ? pick(snapshot) : []) {
          const earlier = byName.get(of.name) ?? [];
          const isTwin = (other: Reading<Thing>) =>
            other.of.space === of.space &&
            (of.scope === 'unit' ||
              (of.scope === 'partition' &&
                (other.of.scope === 'unit' ||
                  (other.of.partition ?? other.member.partition) === (of.partition ?? member.partition))));
          byName.set(of.name, [...earlier, { member, of, counts: !earlier.some(isTwin) } as Reading<Thing>]);
        }
      }
    }
    return byName;
  }
}

function combine(readings: readonly Reading<ContainerSnapshot>[]): ContainerStatus {
  const all = readings.map(({ of }) => of);
  const distinct = readings.filter(({ counts }) => counts).map(({ of }) => of);
  const { name, kind, space } = all[0]!;
  const errors = all.flatMap(({ lastError }) => lastError ?? []);
  return {
    name,
    kind,
    space,
    state: MOST_TROUBLED_FIRST.find((state) => all.some((one) => one.state === state))!,
    processed: sum(all, (one) => one.processed),
    archived: sum(all, (one) => one.archived),
    letGo: sum(all, (one) => one.letGo),
    missed: sum(all, (one) => one.missed),
    failures: sum(all, (one) => one.failures),
    parked: sum(distinct, (one) => one.parked),
    inFlight: sum(all, (one) => one.inFlight),
    backlog: distinct.some(({ backlog }) => backlog === null) ? null : sum(distinct, (one) => one.backlog!),
    oldestWaitingAt: earliest(distinct.map((one) => one.oldestWaitingAt)),
    lag: all.some(({ lag }) => lag === null) ? null : sum(all, (one) => one.lag!),
    batches: sum(all, (one) => one.batches),
    batchSeconds: sum(all, (one) => one.batchSeconds),
    lastError: errors.sort((a, b) => b.at.localeCompare(a.at))[0] ?? null,
    nextRetryAt: earliest(all.map((one) => one.nextRetryAt)),
  };
}

function earliest(times: readonly (string | null)[]): string | null {
  return times.filter((time) => time !== null).sort()[0] ?? null;
}
