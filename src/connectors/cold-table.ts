import { UnavailableError } from '../common/faults.js';
import { withTimeout } from '../common/timeout.js';
import type { Operator } from '../query/syntax.js';
import { type Database, faultOf } from './database.js';
import type { TablePath } from './mapping.js';

/** Doubles and well-formed text are what every database compares exactly as the space does. */
export type Cell = string | number | null;

export type Row = Record<string, Cell>;

/** The columns of every row, beside one for each plain property. */
export const KEY = '_id';
export const DATE = '_date';
/** Set while the row is only a copy: the id of the space whose entry is still the live one. */
export const PENDING = '_pending';
/** The whole entry, in the format of data directories. */
export const BODY = '_entry';

/** Has one row for each cold table. */
export const STATE_TABLE = 'spaceunit_rollover';

/** As in SQL, a null passes no test but `null`. */
export type Filter =
  | { readonly kind: 'and' | 'or'; readonly filters: readonly Filter[] }
  | { readonly kind: 'compare'; readonly column: string; readonly operator: Operator; readonly value: Cell }
  | { readonly kind: 'in'; readonly column: string; readonly values: readonly Cell[]; readonly negated: boolean }
  | { readonly kind: 'null'; readonly column: string; readonly negated: boolean };

export interface Sorting {
  readonly column: string;
  readonly descending?: boolean;
  /** Undefined for a column that has no nulls. */
  readonly nullsFirst?: boolean;
}

/** `magnitude` is the sum of absolute values, which tells whether a sum can have been rounded. */
export interface Figure {
  readonly kind: 'count' | 'sum' | 'magnitude' | 'min' | 'max';
  readonly column: string;
}

export interface ColdTableSettings {
  readonly table: string;
  readonly path: TablePath;
  /** Of the database, for messages. */
  readonly location: string;
  readonly timeout: number;
}

/**
 * The table to which a roll-over moves entries. Every call is safe to repeat, and durable when it resolves. Each throws
 * an UnavailableError if the database is down or takes longer than the time-out, and a SetupError if it needs a person.
 * After either, the call may or may not have taken effect.
 */
export interface ColdTable {
  /** Called before each move, and after each query that read cold rows. Undefined until a state has been stored. */
  readState(): Promise<string | undefined>;
  /** Called to change the state. It does nothing unless the stored revision is the one before this. */
  offerState(state: string, revision: number): Promise<void>;
  /** Called before the first row that has a value for the column. One that is there already is no error. */
  addColumn(name: string, isText: boolean): Promise<void>;
  /** Called to copy or hand over a batch. All rows have the same columns. A `tentative` row replaces only a pending one. */
  write(rows: readonly Row[], tentative: boolean): Promise<void>;
  /** Called by queries, and by moves to read their rows back. A null may be left out of a row. */
  select(filter: Filter, columns: readonly string[], order: readonly Sorting[], limit: number): Promise<Row[]>;
  /** Called by counts and aggregates. For each group, its values and then its figures. Without groups, one row or none. */
  summarize(filter: Filter, groups: readonly string[], figures: readonly Figure[]): Promise<Cell[][]>;
  /** Called when a date is restored, to turn its rows into copies. */
  setPending(filter: Filter, spaceId: string): Promise<void>;
  /** Called by a roll, for copies whose entries are gone. */
  remove(filter: Filter): Promise<void>;
}

/** Makes one call of a cold table, and throws what the port says. */
export function callInTime<T>(
  database: Database,
  { location, timeout }: ColdTableSettings,
  call: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const explained = (signal: AbortSignal) =>
    call(signal).catch((error: unknown) => Promise.reject(faultOf(error, database)));
  return withTimeout(timeout, explained, () => {
    throw new UnavailableError(`${location} has not answered in ${timeout} ms`);
  });
}

export const all = (...filters: Filter[]): Filter => ({ kind: 'and', filters });

export const NOTHING: Filter = { kind: 'or', filters: [] };

export function compare(column: string, operator: Operator, value: Cell): Filter {
  return { kind: 'compare', column, operator, value };
}

export function among(column: string, values: readonly Cell[], negated = false): Filter {
  if (values.length > 0) return { kind: 'in', column, values, negated };
  return negated ? { kind: 'null', column, negated } : NOTHING;
}
