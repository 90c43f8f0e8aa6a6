import { inspect } from 'node:util';
import { list, required } from '../../common/options.js';
import { parsePath, readerOf, valuesAt } from '../../query/path.js';
import { QueryError } from '../../query/query-error.js';
import { compareInTime } from '../../query/time.js';
import { Kind, kindOf } from '../../query/values.js';
import { copyOfValue } from '../entries/graph/copy.js';
import { groupEntries } from '../stores/group-entries.js';
import type { StoredEntry } from '../stores/store.js';

/** One figure, from the values at a path. As in SQL, absent values are left out, and `{ count: '*' }` counts entries. */
export type Aggregation =
  | { readonly count: string }
  | { readonly sum: string }
  | { readonly min: string }
  | { readonly max: string }
  | { readonly average: string };

export type Aggregations = Readonly<Record<string, Aggregation>>;

type Reducer = (values: unknown[], path: string) => unknown;

const REDUCERS = new Map<string, Reducer>([
  ['count', (values) => values.length],
  ['sum', (values, path) => (values.length > 0 ? sum(values, path) : null)],
  ['average', (values, path) => (values.length > 0 ? Number(sum(values, path)) / values.length : null)],
  ['min', (values, path) => extreme(values, path, -1)],
  ['max', (values, path) => extreme(values, path, 1)],
]);

/** One row of figures, or with `groupBy` one for each group, which also has the group's values under their paths. */
export function aggregate(entries: readonly StoredEntry[], aggregations: Aggregations, groupBy?: readonly string[]) {
  const columns = Object.entries(required('aggregations', aggregations)).map(
    ([name, aggregation]) => [name, columnOf(name, aggregation)] as const,
  );
  const paths = list('groupBy', groupBy ?? []).map(parsePath);
  const rowOf = (group: readonly StoredEntry[]): object =>
    Object.fromEntries([
      ...paths.map((path, index) => {
        const value = readerOf(path)(group[0]!.properties);
        return [groupBy![index], kindOf(value) === Kind.absent ? null : copyOfValue(value, path.text)];
      }),
      ...columns.map(([name, compute]) => [name, compute(group)]),
    ]) as object;
  return groupBy ? groupEntries(entries, paths).map(rowOf) : rowOf(entries);
}

function columnOf(name: string, aggregation: Aggregation): (entries: readonly StoredEntry[]) => unknown {
  const [[kind, text] = [], ...others] = Object.entries<unknown>(aggregation ?? {});
  const reduce = REDUCERS.get(kind ?? '');
  if (!reduce || typeof text !== 'string' || others.length > 0) {
    throw new QueryError(
      `"${name}" must have one of ${[...REDUCERS.keys()].join(', ')}, with a path: ${inspect(aggregation)}`,
    );
  }
  if (kind === 'count' && text === '*') return (entries) => entries.length;
  const path = parsePath(text);
  return (entries) =>
    reduce(
      entries.flatMap(({ properties }) => valuesAt(path, properties)).filter((value) => kindOf(value) !== Kind.absent),
      text,
    );
}

function sum(values: readonly unknown[], path: string): number | bigint {
  let total: number | bigint = 0;
  for (const value of values) {
    if (typeof value !== 'number' && typeof value !== 'bigint') throw unfit(value, path, 'added up');
    const rough: number = Number(total) + Number(value);
    const isWhole: boolean = [total, value].every((part) => typeof part === 'bigint' || Number.isSafeInteger(part));
    const needsBigint: boolean = typeof total === 'bigint' || typeof value === 'bigint' || !Number.isSafeInteger(rough);
    total = isWhole && needsBigint ? BigInt(total) + BigInt(value) : rough;
  }
  return total;
}

function extreme(values: readonly unknown[], path: string, direction: 1 | -1): unknown {
  let best: unknown = null;
  for (const value of values) {
    if (kindOf(value) === Kind.other) throw unfit(value, path, 'put in order');
    if (best === null || compareInTime(value, best) * direction > 0) best = value;
  }
  return copyOfValue(best, path);
}

function unfit(value: unknown, path: string, done: string): QueryError {
  return new QueryError(`${path} holds ${inspect(value, { depth: -1, maxStringLength: 40 })}, which cannot be ${done}`);
}
