import { inspect } from 'node:util';
import { list, required } from '../../common/options.js';
import { addExactly, Decimal } from '../../query/decimal.js';
import { parsePath, readerOf, valuesAt } from '../../query/path.js';
import { QueryError } from '../../query/query-error.js';
import type { Properties } from '../../query/syntax.js';
import { compareInTime } from '../../query/time.js';
import { Kind, kindOf } from '../../query/values.js';
import { copyOfValue } from '../entries/graph/copy.js';
import { grouperOf } from '../stores/group-entries.js';
import type { StoredEntry } from '../stores/store.js';

/** One figure, from the values at a path. As in SQL, absent values are left out, and `{ count: '*' }` counts entries. */
export type Aggregation =
  | { readonly count: string }
  | { readonly sum: string }
  | { readonly min: string }
  | { readonly max: string }
  | { readonly average: string };

export type Aggregations = Readonly<Record<string, Aggregation>>;

/** Takes values one at a time, and keeps only what its figure needs. */
interface Reducer {
  add(value: unknown): void;
  result(): unknown;
}

interface Column {
  readonly name: string;
  readonly valuesOf: (properties: Properties) => readonly unknown[];
  readonly start: () => Reducer;
}

interface Row {
  readonly keys: readonly (readonly [string, unknown])[];
  readonly reducers: readonly Reducer[];
}

const REDUCERS = new Map<string, (path: string) => Reducer>([
  ['count', counter],
  ['sum', (path) => adder(path, (total) => total)],
  ['average', (path) => adder(path, (total, count) => Number(total) / count)],
  ['min', (path) => extreme(path, -1)],
  ['max', (path) => extreme(path, 1)],
]);

const THE_ENTRY = [true];

/** One row of figures, or with `groupBy` one for each group, which also has the group's values under their paths. */
export function aggregate(entries: readonly StoredEntry[], aggregations: Aggregations, groupBy?: readonly string[]) {
  return new Aggregator(aggregations, groupBy).add(entries).result();
}

/** `aggregate` for entries that come in pages. It keeps a row for each group, and no entry. */
export class Aggregator {
  readonly #columns: readonly Column[];
  readonly #isGrouped: boolean;
  readonly #rows: Row[] = [];
  readonly #rowOf: (entry: StoredEntry) => Row;

  constructor(aggregations: Aggregations, groupBy: readonly string[] | undefined) {
    this.#columns = Object.entries(required('aggregations', aggregations)).map(([name, one]) => columnOf(name, one));
    this.#isGrouped = groupBy !== undefined;
    const paths = list('groupBy', groupBy ?? []).map(parsePath);
    this.#rowOf = grouperOf(paths, ({ properties }) => {
      const keys = paths.map((path, index) => {
        const value = readerOf(path)(properties);
        return [groupBy![index]!, kindOf(value) === Kind.absent ? null : copyOfValue(value, path.text)] as const;
      });
      this.#rows.push(this.#newRow(keys));
      return this.#rows.at(-1)!;
    });
  }

  add(entries: readonly StoredEntry[]): this {
    for (const entry of entries) {
      const { reducers } = this.#rowOf(entry);
      this.#columns.forEach(({ valuesOf }, place) => {
        for (const value of valuesOf(entry.properties)) if (kindOf(value) !== Kind.absent) reducers[place]!.add(value);
      });
    }
    return this;
  }

  result(): object {
    const objectOf = ({ keys, reducers }: Row): object =>
      Object.fromEntries([...keys, ...this.#columns.map(({ name }, at) => [name, reducers[at]!.result()] as const)]);
    return this.#isGrouped ? this.#rows.map(objectOf) : objectOf(this.#rows[0] ?? this.#newRow([]));
  }

  #newRow(keys: Row['keys']): Row {
    return { keys, reducers: this.#columns.map(({ start }) => start()) };
  }
}

function columnOf(name: string, aggregation: Aggregation): Column {
  const [[kind, text] = [], ...others] = Object.entries<unknown>(aggregation ?? {});
  const reducerOf = REDUCERS.get(kind ?? '');
  if (!reducerOf || typeof text !== 'string' || others.length > 0) {
    throw new QueryError(
      `"${name}" must have one of ${[...REDUCERS.keys()].join(', ')}, with a path: ${inspect(aggregation)}`,
    );
  }
  const path = kind === 'count' && text === '*' ? undefined : parsePath(text);
  return {
    name,
    valuesOf: (properties) => (path ? valuesAt(path, properties) : THE_ENTRY),
    start: () => reducerOf(text),
  };
}

function counter(): Reducer {
  let count = 0;
  return { add: () => count++, result: () => count };
}

function adder(path: string, figureOf: (total: number | bigint | Decimal, count: number) => unknown): Reducer {
  let total: number | bigint = 0;
  let decimals: Decimal | undefined;
  let count = 0;
  return {
    add(value) {
      count++;
      if (value instanceof Decimal) {
        decimals = addExactly(decimals ?? 0, value);
        return;
      }
      if (typeof value !== 'number' && typeof value !== 'bigint') throw unfit(value, path, 'added up');
      const rough = Number(total) + Number(value);
      const isWhole = [total, value].every((part) => typeof part === 'bigint' || Number.isSafeInteger(part));
      const needsBigint = typeof total === 'bigint' || typeof value === 'bigint' || !Number.isSafeInteger(rough);
      total = isWhole && needsBigint ? BigInt(total) + BigInt(value) : rough;
    },
    result: () => (count > 0 ? figureOf(decimals ? addExactly(decimals, total) : total, count) : null),
  };
}

function extreme(path: string, direction: 1 | -1): Reducer {
  let best: unknown = null;
  return {
    add(value) {
      if (kindOf(value) === Kind.other) throw unfit(value, path, 'put in order');
      if (best === null || compareInTime(value, best) * direction > 0) best = value;
    },
    result: () => copyOfValue(best, path),
  };
}

function unfit(value: unknown, path: string, done: string): QueryError {
  return new QueryError(`${path} holds ${inspect(value, { depth: -1, maxStringLength: 40 })}, which cannot be ${done}`);
}
