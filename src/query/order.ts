import { readerOf } from './path.js';
import type { Ordering, Properties } from './syntax.js';
import { compareValues, Kind, kindOf } from './values.js';

export function comparatorOf(orderBy: readonly Ordering[]): (a: Properties, b: Properties) => number {
  const keys = orderBy.map(({ path, descending, nullsFirst }) => ({ read: readerOf(path), descending, nullsFirst }));
  return (a, b) => {
    for (const { read, descending, nullsFirst } of keys) {
      const x = read(a);
      const y = read(b);
      const order = compareValues(x, y);
      if (order === 0) continue;
      const lesserIsAbsent = kindOf(order < 0 ? x : y) === Kind.absent;
      return (lesserIsAbsent ? nullsFirst : !descending) ? order : -order;
    }
    return 0;
  };
}
