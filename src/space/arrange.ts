import { comparatorOf } from '../query/order.js';
import { groupEntries } from './group-entries.js';
import type { Draft, Selection, StoredEntry } from './store.js';

export const inWriteOrder = (a: StoredEntry, b: StoredEntry): number => a.sequence - b.sequence;

/** Puts matches in write order if that is asked for, then groups, sorts and cuts them as the query says, up to `end`. */
export function arrange(found: StoredEntry[], { query, fifo, grouped }: Selection, end: number): StoredEntry[] {
  const { groupBy, orderBy, offset } = query;
  if (fifo || grouped) found.sort(inWriteOrder);
  const kept = groupBy.length > 0 ? groupEntries(found, groupBy).map((group) => group[0]!) : found;
  if (orderBy.length > 0) {
    const compare = comparatorOf(orderBy);
    kept.sort((a, b) => compare(a.properties, b.properties));
  }
  return offset === 0 && kept.length <= end ? kept : kept.slice(offset, end);
}

export function* runsOfOneType<T extends Draft>(entries: readonly T[]): Generator<readonly T[]> {
  for (let start = 0, end = 1; start < entries.length; end++) {
    if (entries[end]?.type !== entries[start]!.type) yield entries.slice(start, (start = end));
  }
}
