import type { Properties } from '../../query/syntax.js';
import type { Decoder } from '../shared/column-types.js';
import type { Compile, Sql, Statement } from './kysely.js';

export interface SqlSettings {
  /** What the driver is given: a URL, or SQLite's file. */
  readonly target: string;
  /** The only form of the target that messages show. */
  readonly location: string;
  readonly connectTimeout: number;
}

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
  /** The columns of each key by which an upsert can find a row. */
  readonly keys: readonly (readonly string[])[];
}

/** One connection, for one caller at a time. Methods throw the driver's errors, after which the pool closes it. */
export interface SqlSession {
  /** Called once, first. */
  open(): Promise<void>;
  /** Outside a transaction, a statement is durable when it resolves. */
  run(statement: Sql | Statement): Promise<Properties[]>;
  /** Called by a load before `stream`. The rows are not fetched. */
  describe(select: Sql): Promise<ResultColumn[]>;
  /** The rows of a SELECT, of which it holds few more than `fetchSize` at a time. The session is not used after it. */
  stream(select: Sql, fetchSize: number): AsyncIterable<Properties[]>;
  /** Called for each batch that is written behind. A missing table is an error. */
  tableOf(table: Sql): Promise<SqlTable>;
  /** May be called at any time, and waits for no server. Later calls fail, and an open transaction is rolled back. */
  close(): Promise<void>;
}

/** What is particular to one SQL database. */
export interface SqlDialect<Session extends SqlSession = SqlSession> {
  readonly compile: Compile;
  /** Starts a transaction that is going to write. */
  readonly begin: Sql;
  createSession(): Session;
  /**
   * For write-behind: an INSERT that updates the rows whose key is there already. `columns` includes the key.
   * A time that would be loaded as the given Date stays as it is.
   */
  upsert(table: Sql, key: readonly string[], columns: readonly TableColumn[], rows: Sql): Sql;
  /** Ends an INSERT, so that it sets `columns`, in order, in the row with the same key if `condition` holds for that. */
  updateIf(key: readonly string[], columns: readonly string[], condition: Sql): Sql;
  /** A condition that holds where a column with `isInteger` has some other value all the same. */
  isNoInteger(column: Sql): Sql;
  readonly cold: ColdDialect;
  /** As that of Database. */
  explain(error: unknown): Error;
}

/** What the cold table of a roll-over needs to know. */
export interface ColdDialect {
  /** Types that hold a double exactly, and that compare text by its code points. */
  readonly types: Readonly<Record<'key' | 'text' | 'number' | 'body', Sql>>;
  /** An index goes into CREATE TABLE, as there is no CREATE INDEX IF NOT EXISTS. */
  readonly hasInlineIndex?: true;
  readonly connections: number;
  /** Called first, to create a database that is missing. */
  createDatabase?(): Promise<void>;
  /** Whether a statement failed on another's lock, and may be tried until the time is up. */
  isBusy?(error: unknown): boolean;
}
