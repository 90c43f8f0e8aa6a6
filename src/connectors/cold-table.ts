import type { Operator } from '../query/syntax.js';

/** Doubles and well-formed text are what every database compares exactly as the space does. */
export type Cell = string | number | null;

export type Row = Record<string, Cell>;

/** The columns of every row, beside one for each plain property. */
export const KEY = '_id';
export const DATE = '_date';
/** Empty, or the name of the memory that still speaks for this entry. */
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

export interface Place {
  readonly table: string;
  /** Of the database, for messages. */
  readonly location: string;
  readonly timeout: number;
}

/** What is particular to one kind of database. Every call is safe to repeat. */
export interface ColdTable {
  /** Creates what is missing. */
  create(): Promise<void>;
  readState(): Promise<string | undefined>;
  /** Does nothing unless the stored revision is the one before this. */
  offerState(state: string, revision: number): Promise<void>;
  addColumn(name: string, isText: boolean): Promise<void>;
  /** All rows have the same columns. A `tentative` row replaces only a pending one. */
  write(rows: readonly Row[], tentative: boolean): Promise<void>;
  select(filter: Filter, columns: readonly string[], order: readonly Sorting[], limit: number): Promise<Row[]>;
  /** For each group, its values and then its figures. Without groups there may be one row or none. */
  summarize(filter: Filter, groups: readonly string[], figures: readonly Figure[]): Promise<Cell[][]>;
  setPending(filter: Filter, memory: string): Promise<void>;
  remove(filter: Filter): Promise<void>;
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
