import type { CompiledQuery, QueryCompiler, RawBuilder } from 'kysely';
import type { Properties } from '../../query/syntax.js';
import type { Decoder } from '../shared/column-types.js';

export interface SqlSettings {
  /** What the driver is given: a URL, or SQLite's file. */
  readonly target: string;
  /** The only form of the target that messages show. */
  readonly location: string;
  readonly connectTimeout: number;
}

export type Statement = Pick<CompiledQuery, 'sql' | 'parameters'>;

export interface ResultColumn {
  readonly name: string;
  /** Whether its values are whole numbers. In SQLite, any column's may be. */
  readonly isInteger: boolean;
  readonly decode?: Decoder | undefined;
}

export interface TableColumn {
  readonly name: string;
  /** The database computes it, so it is never written. */
  readonly isGenerated: boolean;
  /** Whether a Date may say less than it holds: digits after the millisecond, or in SQLite how the time is spelt. */
  readonly isFinerThanDate: boolean;
  /** Gives the parameter for a value, or throws a ValueError. */
  encode(value: unknown): unknown;
}

export interface SqlTable {
  readonly columns: readonly TableColumn[];
  readonly keys: readonly (readonly string[])[];
}

/** One connection, for one caller at a time. */
export interface SqlSession {
  open(): Promise<void>;
  run(statement: Statement): Promise<Properties[]>;
  /** The columns of a SELECT, whose rows are not fetched. */
  describe(select: string): Promise<ResultColumn[]>;
  /** The rows of a SELECT, of which it holds few more than `fetchSize` at a time. */
  stream(select: string, fetchSize: number): AsyncIterable<Properties[]>;
  /** `table` is quoted. */
  columnsOf(table: string): Promise<TableColumn[]>;
  /** The columns of each key by which an upsert can find a row. */
  keysOf(table: string): Promise<string[][]>;
  /** Does not wait for the server. What is under way fails, and an open transaction is rolled back. */
  close(): void;
}

/** What is particular to one SQL database. */
export interface SqlDialect {
  readonly kind: 'sqlite' | 'postgres' | 'mysql';
  readonly compiler: QueryCompiler;
  createSession(): SqlSession;
  /**
   * An INSERT that updates the rows whose key is there already. `columns` includes the key.
   * A time that would be loaded as the given Date stays as it is.
   */
  upsert(
    table: RawBuilder<unknown>,
    key: readonly string[],
    columns: readonly TableColumn[],
    rows: RawBuilder<unknown>,
  ): RawBuilder<unknown>;
  /** A condition that holds where a column with `isInteger` has some other value all the same. */
  isNoInteger(column: RawBuilder<unknown>): RawBuilder<unknown>;
  explain(error: unknown): Error;
}
