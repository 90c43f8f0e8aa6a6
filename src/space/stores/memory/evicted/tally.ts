import { assertComparable, type Selection } from '../../store.js';
import type { EvictedTable } from './evicted-table.js';
import type { Turns } from './turns.js';

export interface Tally {
  entries: number;
  /** By the average of each block. */
  bytes: number;
  /** No lease of theirs ends before it. */
  firstExpiry: number;
}

/**
 * Counts the evicted matches of a selection, or as many as take `enoughBytes`. It does not ask `skip`.
 * @throws Unfinished, or a QueryError if the query cannot be decided for an entry.
 */
export function tally(tables: readonly EvictedTable[], selection: Selection, turns: Turns, enoughBytes = Infinity) {
  const all = tables.map((table) => table.matches.of(selection));
  turns.hold = () => {
    for (const matches of all) matches.users++;
    return () => all.forEach((matches) => matches.users--);
  };
  const total: Tally = { entries: 0, bytes: 0, firstExpiry: Infinity };
  for (const matches of all) {
    for (const found of matches.blocks.values()) {
      if (total.bytes >= enoughBytes) return total;
      if (!found.isKnown || (found.mayHaveFault && selection.consumer === undefined)) {
        turns.beforeBlock();
        assertComparable(selection, matches.readAll(found));
      }
      const { offsets, block } = found;
      if (offsets.size === 0) continue;
      total.entries += offsets.size;
      total.bytes += (block.bytes * offsets.size) / block.present.size;
      total.firstExpiry = Math.min(total.firstExpiry, block.firstExpiry);
    }
  }
  return total;
}
