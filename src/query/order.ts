import { readerOf } from './path.js';
import type { Ordering, Properties } from './syntax.js';
import { compareInTime, timeOrValue } from './time.js';
import { Kind, kindOf } from './values.js';

/** A stable sort by an ORDER BY. Each value is read, and its time parsed, once. */
export function sortedBy<T extends { readonly properties: Properties }>(
  entries: readonly T[],
  orderBy: readonly Ordering[],
): T[] {
  const columns = orderBy.map(({ path, descending, nullsFirst, coerce }) => {
    const read = readerOf(path);
    const values = entries.map(({ properties }) => read(properties));
    return { values, keys: coerce ? values.map(timeOrValue) : values, descending, nullsFirst };
  });
  const compare = (a: number, b: number): number => {
    for (const { values, keys, descending, nullsFirst } of columns) {
      const order = compareInTime(values[a], values[b], keys[a], keys[b]);
      if (order === 0) continue;
      const lesserIsAbsent = kindOf(values[order < 0 ? a : b]) === Kind.absent;
      return (lesserIsAbsent ? nullsFirst : !descending) ? order : -order;
    }
    return 0;
  };
  return [...entries.keys()].sort(compare).map((place) => entries[place]!);
}
