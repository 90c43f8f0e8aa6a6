import { memory } from '../../../common/memory-budget.js';
import { StorageError } from '../../errors.js';
import type { MemoryDepartures } from './departures.js';
import type { Restorer } from './journal.js';
import type { Parkings } from './parkings.js';
import type { Parts } from './parts.js';
import type { Step } from './state.js';

/** Takes in what a journal has kept. What memory has no room for stays on disk. */
export function restorerOf({ state, writer, eviction }: Parts, departures: MemoryDepartures): Restorer {
  const { evictor } = eviction!;
  return {
    step: (step) => {
      const { after, parked } = step;
      writer.lastSequence = Math.max(writer.lastSequence, (after ?? parked!.entry).sequence);
      if (after && evictor.leaveOnDisk(after)) return;
      state.restore(step);
      // Nobody is waiting yet, and the list would keep evicted entries in memory.
      state.events.entries.length = 0;
      if (after) return departures.restore(after);
      evictor.evictNow();
      assertParkedFit(state.parkings);
    },
    counts: (type, counts) => void Object.assign(state.tables.of(type).counts, counts),
  };
}

/** Parked entries are never evicted. Containers stop at the entries' share, so a heap that has held them does again. */
export function assertParkedFit({ size, bytes }: Parkings): void {
  if (bytes <= memory.entries.limit + 3 * memory.overdraft) return;
  throw new StorageError(
    `its parked entries, of which there are ${size} or more, do not fit in Node's heap. ` +
      'Start it with a larger --max-old-space-size, and replay or discard them.',
  );
}

/** Reverses steps that the disk refused, the latest first, and with them the transactions that build on them. */
export function undo({ state, claims, dispatcher }: Parts, steps: readonly Step[], error: Error): void {
  const entries = steps.flatMap(({ before, after }) => after ?? before ?? []);
  const locks = entries.flatMap((entry) => state.tables.of(entry.type).lockOn(entry) ?? []);
  const holders = new Set(locks.flatMap(({ owner, readers }) => owner ?? [...readers!]));
  for (const transaction of holders) claims.rollback(transaction);
  for (const step of steps.toReversed()) state.reverse(step);
  void dispatcher.dispatch();
  for (const transaction of holders) transaction.abort(error);
}
