import { readerOf } from './path.js';
import type { Ordering, Properties } from './syntax.js';
import { compareInTime, timeOrValue } from './time.js';
import { Kind, kindOf } from './values.js';

/** A stable sort by an ORDER BY. Each value is read, and its time parsed, once. */
export function sortedBy<T extends { readonly properties: Properties }>(
  entries: readonly T[],
  orderBy: readonly Ordering[],
): T[] {
  const columns = orderBy.map((ordering) => {
    const read = readerOf(ordering.path);
    const values = entries.map(({ properties }) => read(properties));
    return { ordering, values, keys: ordering.coerce ? values.map(timeOrValue) : values };
  });
  const compare = (a: number, b: number): number => {
    for (const { ordering, values, keys } of columns) {
      const order = compareBy(ordering, values[a], values[b], keys[a], keys[b]);
      if (order !== 0) return order;
    }
    return 0;
  };
  return [...entries.keys()].sort(compare).map((place) => entries[place]!);
}

/** Compares two values of one column. `x` and `y` are the same, or what `timeOrValue` gives if the column coerces. */
export function compareBy(
  { descending, nullsFirst }: Ordering,
  a: unknown,
  b: unknown,
  x: unknown,
  y: unknown,
): number {
  const order = compareInTime(a, b, x, y);
  if (order === 0) return 0;
  const lesserIsAbsent = kindOf(order < 0 ? a : b) === Kind.absent;
  return (lesserIsAbsent ? nullsFirst : !descending) ? order : -order;
}
