import { type EntryId, keyOfId } from '../../../query/ids.js';
import { upgradeFaultOf } from '../../entries/upgrades/upgrade.js';
import { UniqueConstraintError } from '../../errors.js';
import type { Fate, Parking } from '../store.js';
import { Version } from '../version.js';
import type { State, Step } from './state.js';

/** Replays or discards the parked entries of a container, or those with some ids, and returns their number. */
export function unpark(state: State, containerName: string, ids: readonly EntryId[] | undefined, fate: Fate) {
  const keys = ids && new Set(ids.map(keyOfId));
  let count = 0;
  for (const parking of state.parkings.ofContainer(containerName)) {
    if (keys && !keys.has(keyOfId(parking.entry.id))) continue;
    const step = fate === 'replay' ? replayOf(state, parking) : discardOf(parking);
    if (!step) continue;
    state.commitAtOnce(step);
    if (fate === 'discard' || step.after) count++;
  }
  return count;
}

function discardOf(unparked: Parking): Step {
  return { before: undefined, after: undefined, unparked };
}

/** Undefined while the entry cannot come back: it cannot be upgraded, its id is held, or its unique values are. */
export function replayOf(state: State, unparked: Parking): Step | undefined {
  const { entry } = unparked;
  const table = state.tables.of(entry.type);
  const live = table.recall(keyOfId(entry.id));
  if (live && live.stamp > entry.stamp) return { ...discardOf(unparked), exit: 'replaced' };
  if (table.lockOn(entry) || upgradeFaultOf(entry.properties)) return undefined;
  try {
    table.checkUnique(entry, undefined);
  } catch (error) {
    if (error instanceof UniqueConstraintError) return undefined;
    throw error;
  }
  // Its lease may have run out while it was parked.
  const after = new Version(entry, entry.version, entry.stamp, entry.sequence, undefined);
  after.markRedelivered();
  return { before: live, after, unparked };
}
