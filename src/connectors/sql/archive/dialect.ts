import type { TablePath } from '../../mapping.js';
import type { ServerColumn, ServerSession, SqlDialect } from '../dialect.js';
import type { Sql } from '../kysely.js';
import type { Kind } from './kinds.js';
import type { Naming } from './names.js';

/** A column as it is to be. */
export interface ColumnChange {
  readonly name: string;
  readonly type: string;
  readonly comment: string;
  /** As it is now, unless it is new. */
  readonly stored: ServerColumn | undefined;
  readonly storedKind: Kind | undefined;
  readonly kind: Kind | undefined;
}

/** Whether the values that it has must be rewritten. */
export const isConverted = ({ stored, type }: ColumnChange): boolean => stored !== undefined && stored.type !== type;

export interface TableChange {
  readonly path: TablePath;
  readonly isNew: boolean;
  readonly key: readonly string[];
  readonly columns: readonly ColumnChange[];
}

/** What the archive needs to know of a database server. */
export interface ArchiveDialect<Session extends ServerSession = ServerSession> {
  readonly sql: SqlDialect<Session>;
  readonly naming: Naming;
  readonly mostColumns: number;
  /** Called before a table is read, to find out what differs between servers. */
  learn?(session: Session): Promise<void>;
  /** Throws a SetupError for a table that cannot serve. */
  checkTable?(session: Session, path: TablePath): Promise<void>;
  /** Whether a rollback also takes back a change to a table. */
  readonly undoesChanges?: true;
  /** Whether a floating-point column keeps NaN, the infinities and -0. */
  readonly keepsAnyFloat?: true;
  /**
   * The type of a column of the handler. `keyParts` is the size of the key if the column is in it, and otherwise 0.
   * Kinds that are spelt differently need different types, by which other writers notice a change.
   */
  typeFor(kind: Kind, keyParts: number): string;
  /** Each throws a ValueError for what the server would refuse or alter. */
  checkText?(text: string): void;
  checkJson(text: string, type: string): void;
  checkKey?(text: string, keyParts: number): void;
  /** For a JSON column of the handler: the text with quotes around each number that the server would round. */
  exactJson?(text: string): string;

  /** Starts a transaction. One that names a table waits for the others that do. `timeout` is in milliseconds. */
  begin(timeout: number, table: string | undefined): readonly Sql[];
  /** Follows the end of a transaction that has named a table. */
  readonly unlock?: Sql;
  /** Checks the constraints that would otherwise wait for the commit. */
  readonly checkDeferred?: Sql;
  isDeadlock(error: unknown): boolean;
  isDenied(error: unknown): boolean;

  /** A query that has a row if the table exists. */
  findTable(path: TablePath): Sql;
  /** A query for the `name` of each table in the default schema that has this column. */
  tablesWith(column: string): Sql;
  /** Called inside a transaction that names the table. Wherever it stops, the table has all its values. */
  change(session: Session, change: TableChange): Promise<void>;
  /** Inserts by the fastest way there is, inside a transaction. A cell is text, a Buffer, or else NULL. */
  bulkInsert(session: Session, path: TablePath, names: readonly string[], rows: readonly unknown[][]): Promise<void>;
  /** Deletes about `most` of the rows that meet a condition, and says how many. */
  deleteSome(session: Session, path: TablePath, condition: Sql, most: number): Promise<number>;
}
