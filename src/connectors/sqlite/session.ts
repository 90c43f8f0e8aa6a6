import { existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import Database from 'libsql';
import { toJson } from '../shared/json.js';
import { isBusy } from './faults.js';
import { encoderFor } from './values.js';
import { messageOf } from '../../common/errors.js';
import { SetupError, UnavailableError } from '../../common/faults.js';
import type { Properties } from '../../query/syntax.js';
import { type Decoder, DECODERS, integerOf } from '../shared/column-types.js';
import type { ResultColumn, SqlSession, Statement, TableColumn } from '../sql/dialect.js';

const TIME = /^(DATE|TIMESTAMP)/i;

/** SQLite has no such types, and a column's declared one is all that tells of them. */
const DECLARED: readonly [RegExp, Decoder][] = [
  [/^BOOL/i, DECODERS.boolean],
  [TIME, (value) => (typeof value === 'string' ? DECODERS.date(value) : value)],
  [/^JSON/i, DECODERS.json],
];

/** With a write-ahead log, readers in other processes never hold a writer up. */
export function createIfMissing(file: string): void {
  if (existsSync(file)) return;
  try {
    mkdirSync(dirname(file), { recursive: true });
    const db = new Database(file);
    db.exec('PRAGMA busy_timeout = 1000; PRAGMA journal_mode = WAL');
    db.close();
  } catch (cause) {
    // Another process is creating it too.
    if (!isBusy(cause)) throw new SetupError(`${file} cannot be created: ${messageOf(cause)}`, { cause });
  }
}

export class SqliteSession implements SqlSession {
  #connection: Database.Database | undefined;
  /** Batches repeat their INSERT, which is slow to prepare and holds much memory until it is collected. */
  #lastWrite: { sql: string; statement: Database.Statement } | undefined;

  constructor(protected readonly file: string) {}

  get #db(): Database.Database {
    if (!this.#connection) throw new UnavailableError(`${this.file} has been closed`);
    return this.#connection;
  }

  async open(): Promise<void> {
    this.assertExists();
    this.#connection = new Database(this.file);
    this.#db.exec('PRAGMA synchronous = FULL');
  }

  async run({ sql, parameters }: Statement): Promise<Properties[]> {
    const db = this.#db;
    const statement = this.#lastWrite?.sql === sql ? this.#lastWrite.statement : db.prepare(sql).safeIntegers();
    if (statement.columns().length > 0) return (statement.all([...parameters]) as Properties[]).map(withPlainValues);
    if (parameters.length > 0) this.#lastWrite = { sql, statement };
    statement.run([...parameters]);
    return [];
  }

  async describe(select: string): Promise<ResultColumn[]> {
    // Waiting for a writer blocks the event loop, which only a space that does not serve yet can afford.
    this.#db.exec('PRAGMA busy_timeout = 10000; PRAGMA query_only = ON');
    return this.#db
      .prepare(select)
      .columns()
      .map(({ name, type }) => {
        const decode = DECLARED.find(([pattern]) => pattern.test(type ?? ''))?.[1];
        return { name, isInteger: !decode, decode };
      });
  }

  async *stream(select: string, fetchSize: number): AsyncGenerator<Properties[]> {
    const rows: Properties[] = [];
    for (const row of this.#db.prepare(select).safeIntegers().iterate([])) {
      if (rows.push(withPlainValues(row as Properties)) < fetchSize) continue;
      yield rows.splice(0);
      await nextTurn();
    }
    yield rows;
  }

  async columnsOf(table: string): Promise<TableColumn[]> {
    const columns = (await this.#pragma('table_xinfo', table)) as { name: string; type: string; hidden: number }[];
    if (columns.length === 0) throw new SetupError(`${this.file} has no table ${table}`);
    return columns.map(({ name, type, hidden }) => ({
      name,
      isGenerated: hidden !== 0,
      isFinerThanDate: TIME.test(type),
      encode: /^JSON/i.test(type) ? toJson : encoderFor(type, false),
    }));
  }

  async keysOf(table: string): Promise<string[][]> {
    const keys = [(await this.#pragma('table_xinfo', table)).filter(({ pk }) => pk)];
    for (const index of await this.#pragma('index_list', table)) {
      if (!index.unique || index.partial) continue;
      keys.push(await this.run({ sql: 'select name from pragma_index_info(?)', parameters: [index.name] }));
    }
    return keys.map((key) => key.map(({ name }) => name as string));
  }

  close(): void {
    const db = this.#connection;
    this.#connection = this.#lastWrite = undefined;
    // libsql keeps the file, and so its locks, until the statements are collected.
    if (db?.inTransaction) db.exec('ROLLBACK');
    db?.close();
  }

  /** Opening the file would create it. */
  protected assertExists(): void {
    if (!existsSync(this.file)) throw new SetupError(`There is no SQLite database at ${this.file}`);
  }

  #pragma(name: string, table: string): Promise<Properties[]> {
    return this.run({ sql: `pragma ${name}(${table})`, parameters: [] });
  }
}

function withPlainValues(row: Properties): Properties {
  for (const name in row) {
    const value = row[name];
    if (typeof value === 'bigint') row[name] = integerOf(value);
    else if (value instanceof ArrayBuffer) row[name] = Buffer.from(value);
  }
  return row;
}
