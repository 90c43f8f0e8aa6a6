import { sortedBy } from '../../query/order.js';
import { isArranged } from '../api/template.js';
import { groupEntries } from './group-entries.js';
import { assertComparable, type Draft, type FindCall, type Selection, type StoredEntry } from './store.js';

export const inWriteOrder = (a: StoredEntry, b: StoredEntry): number => a.sequence - b.sequence;

/**
 * Puts matches in write order if that is asked for, then groups, sorts and cuts them as the query says, up to `end`.
 * Throws if an entry that the query cannot decide has a bearing on the result.
 */
export function arrange(found: StoredEntry[], selection: Selection, end: number): StoredEntry[] {
  const { groupBy, orderBy, offset } = selection.query;
  if (selection.fifo || selection.grouped) found.sort(inWriteOrder);
  let kept = groupBy.length > 0 ? groupEntries(found, groupBy).map((group) => group[0]!) : found;
  if (orderBy.length > 0) kept = sortedBy(kept, orderBy);
  if (kept.length > end) kept = kept.slice(0, end);
  assertComparable(selection, groupBy.length > 0 ? found : kept);
  return offset === 0 ? kept : kept.slice(offset);
}

export function* runsOfOneType<T extends Draft>(entries: readonly T[]): Generator<readonly T[]> {
  for (let start = 0, end = 1; start < entries.length; end++) {
    if (entries[end]?.type !== entries[start]!.type) yield entries.slice(start, (start = end));
  }
}

/** Whether a call is content with any `max` matches, and so need not wait for those that are locked. */
export function anyWillDo({ fifo, query }: Selection, { max }: FindCall): boolean {
  return max < Infinity && !fifo && !isArranged(query);
}
