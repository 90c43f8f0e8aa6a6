import { keyOf } from '../../query/values.js';
import type { EntryId } from '../entry-metadata.js';
import { UniqueConstraintError } from '../errors.js';
import type { Parking } from '../store.js';
import type { Ledger, Step } from './ledger.js';

/** Replays or discards the entries of a lot, or those with some ids, and returns their number. */
export function unpark(ledger: Ledger, lot: string, ids: readonly EntryId[] | undefined, fate: 'replay' | 'discard') {
  const keys = ids && new Set(ids.map(keyOf));
  let count = 0;
  for (const parking of ledger.parkings.inLot(lot)) {
    if (keys && !keys.has(keyOf(parking.entry.id))) continue;
    const step = fate === 'replay' ? replayOf(ledger, parking) : discardOf(parking);
    if (!step) continue;
    ledger.commitAtOnce(step);
    count++;
  }
  return count;
}

function discardOf(unparked: Parking): Step {
  return { before: undefined, after: undefined, unparked };
}

/** Undefined while the entry cannot come back: its id is held, or another entry has its unique values. */
function replayOf(ledger: Ledger, unparked: Parking): Step | undefined {
  const { entry } = unparked;
  const table = ledger.tables.of(entry.type);
  const live = table.committed.get(keyOf(entry.id));
  if (live && live.stamp > entry.stamp) return discardOf(unparked);
  if (table.holdOn(entry)) return undefined;
  try {
    table.checkUnique(entry, undefined);
  } catch (error) {
    if (error instanceof UniqueConstraintError) return undefined;
    throw error;
  }
  entry.markRedelivered();
  return { before: live, after: entry, unparked };
}
