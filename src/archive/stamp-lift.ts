import { randomUUID } from 'node:crypto';
import { getOrAdd } from '../common/collections.js';
import { UnavailableError } from '../common/faults.js';
import { SHARED_RECORD } from '../space/api/shared-record-type.js';
import { SharedRecord } from '../space/api/shared-record.js';
import type { Space } from '../space/api/space.js';
import { nextStamp } from '../space/entries/stamp.js';
import { AS_COMMITTED, type SpaceStore } from '../space/stores/store.js';

/** A space's stamp is archived as `max(stamp + offset, floor)`. */
export interface Lift {
  readonly offset: number;
  /** Takes in what the space held when the lift was fixed: one version of each id, however old. */
  readonly floor: number;
  /** Those of earlier runs, the oldest first. A version keeps its own, or a replay would put it above its successor. */
  readonly earlier?: readonly { readonly until: number; readonly offset: number; readonly floor: number }[];
}

export function lifted(stamp: number, lift: Lift): number {
  const { offset, floor } = lift.earlier?.find(({ until }) => stamp < until) ?? lift;
  return Math.max(stamp + offset, floor);
}

export const NO_LIFT: Lift = { offset: 0, floor: 0 };

export interface StampedArchive {
  readonly location: string;
  highestStamp(): Promise<number>;
}

/** How far the clock of one partition may be behind that of another, in microseconds. */
const PARTITION_SKEW = 1_000_000;
const PROBE_LEASE = 10_000;

const liftsBySpace = new WeakMap<Space, Map<string, Promise<Lift>>>();

/**
 * What puts the stamps of a space above those that earlier runs left in an archive. It is fixed once for all containers
 * of the space. `startedAt` is when this run began, by `performance.now()`.
 */
export function liftOf(space: Space, archive: StampedArchive, startedAt: number): Promise<Lift> {
  const lifts = getOrAdd(liftsBySpace, space, () => {
    const known = new Map<string, Promise<Lift>>();
    // If the grid has lost the record meanwhile, the last primary may have used a higher one.
    space.onModeChange(() => known.clear());
    return known;
  });
  return getOrAdd(lifts, archive.location, () => {
    const lift = fixLift(space, archive, startedAt);
    lift.catch(() => lifts.delete(archive.location));
    return lift;
  });
}

async function fixLift(space: Space, archive: StampedArchive, startedAt: number): Promise<Lift> {
  const record = new SharedRecord<Lift>(space, `archive-lift:${archive.location}`);
  const kept = await record.read();
  const store = space.storeFor(true);
  const isOnGrid = store.onGrid;
  // Other processes may be archiving with it.
  if (kept && isOnGrid) return kept.content;

  const highest = await archive.highestStamp();
  const now = isOnGrid ? await gridTime(space) : nextStamp();
  const { offset, floor, earlier = [] } = kept?.content ?? NO_LIFT;
  // Entries may have been written while this run waited for the archive.
  const since = now - (performance.now() - startedAt) * 1000;
  const isAhead = highest > Math.max(since + offset, floor);
  // That there is no lift has to be agreed on a grid, and remembered for later runs.
  if (!isAhead && (kept || !space.durable)) return { offset, floor, earlier };

  let lift = NO_LIFT;
  if (isAhead) {
    const until = kept && !store.onGrid ? store.openedAt : 0;
    // A parked version may have a successor already, and the floor would make the two equal.
    const least = Math.min(space.partitions > 1 ? now - PARTITION_SKEW : now, await leastParkedStamp(store, until));
    const past = until > 0 && { earlier: [...earlier, { until, offset, floor }] };
    lift = { offset: Math.max(offset, highest + 1 - least), floor: highest + 1, ...past };
  }
  if (await record.replace(kept?.version ?? 0, lift)) return lift;
  const winner = await record.read();
  if (!winner) throw new UnavailableError(`Another process is recording the stamps for ${archive.location}`);
  return winner.content;
}

async function leastParkedStamp(store: SpaceStore, from: number): Promise<number> {
  let least = Infinity;
  for (const containerName of (await store.parkedCounts()).keys()) {
    for (const { entry } of await store.parked(containerName)) {
      if (entry.stamp >= from) least = Math.min(least, entry.stamp);
    }
  }
  return least;
}

/** A grid stamps by its own clock, which only a write shows. */
async function gridTime(space: Space): Promise<number> {
  const id = `clock:${randomUUID()}`;
  await new SharedRecord(space, id).replace(0, {}, PROBE_LEASE);
  const [probe] = await space
    .storeFor(true)
    .findByIds(space.types.declare(SHARED_RECORD), [id], { ...AS_COMMITTED, access: 'take' });
  if (!probe) throw new UnavailableError(`The grid of "${space.name}" did not tell its time`);
  return probe.stamp;
}
