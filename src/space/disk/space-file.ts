import { mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import Database from 'libsql';
import type { Body, Commit, Opened, SpaceFileApi } from './protocol.js';

/** Goes into SQLite's `user_version`. docs/durability.md describes the format. */
const FORMAT_VERSION = 1;
/** "SpcU", which tells a space's file from any other SQLite database. */
const APPLICATION_ID = 0x53706355;

const ROWS_PER_INSERT = 100;
const PAGE_BYTES = 4 * 2 ** 20;
/** Fewer free pages than this are not worth handing back. */
const SPARE_PAGES = 256;

const SCHEMA = `
  CREATE TABLE entries (sequence INTEGER PRIMARY KEY, body BLOB NOT NULL);
  CREATE TABLE parkings (sequence INTEGER PRIMARY KEY, parking TEXT NOT NULL);
  CREATE TABLE types (name TEXT PRIMARY KEY, description TEXT NOT NULL);
  CREATE TABLE clock (last_stamp REAL NOT NULL);
  INSERT INTO clock VALUES (0);
  PRAGMA application_id = ${APPLICATION_ID};
  PRAGMA user_version = ${FORMAT_VERSION};`;

const INSERT_ONE = 'INSERT OR REPLACE INTO entries VALUES (?, ?)';
const INSERT_MANY = INSERT_ONE + ', (?, ?)'.repeat(ROWS_PER_INSERT - 1);

/** libsql binds a Buffer, which arrives from another thread as a plain Uint8Array. */
const bufferOver = ({ buffer, byteOffset, byteLength }: Uint8Array): Buffer =>
  Buffer.from(buffer, byteOffset, byteLength);

/** One space's SQLite database. */
export class SpaceFile implements SpaceFileApi {
  #database!: Database.Database;
  readonly #statements = new Map<string, Database.Statement>();

  open(file: string): Opened {
    mkdirSync(dirname(file), { recursive: true });
    const database = (this.#database = new Database(file, { timeout: 0 }));
    // The lock lasts as long as the connection, and the system drops it when the process dies.
    database.exec('PRAGMA locking_mode = EXCLUSIVE');
    const isNew = this.#number('SELECT count(*) FROM sqlite_schema') === 0;
    if (!isNew) this.#checkFormat();
    database.exec(`
      PRAGMA auto_vacuum = INCREMENTAL;
      PRAGMA journal_mode = WAL;
      PRAGMA journal_size_limit = ${2 ** 22};
      PRAGMA synchronous = FULL;
      BEGIN EXCLUSIVE; ${isNew ? SCHEMA : ''} COMMIT;`);
    return {
      types: new Map(this.#rows<[string, string]>('SELECT name, description FROM types')),
      parkings: new Map(this.#rows<[number, string]>('SELECT sequence, parking FROM parkings')),
      lastStamp: this.#number('SELECT last_stamp FROM clock'),
    };
  }

  page(after: number): [number, Body][] {
    // By size as well as by count, since entries may be large.
    const sql = `
      SELECT sequence, body FROM entries WHERE sequence IN (
        SELECT sequence FROM (
          SELECT sequence, sum(size) OVER (ORDER BY sequence) - size AS offset
          FROM (SELECT sequence, length(body) AS size FROM entries WHERE sequence > ? ORDER BY sequence LIMIT 5000))
        WHERE offset < ${PAGE_BYTES})
      ORDER BY sequence`;
    const rows = this.#rows<[number, string | ArrayBuffer]>(sql, [after]);
    return rows.map(([sequence, body]) => [sequence, typeof body === 'string' ? body : new Uint8Array(body)]);
  }

  commit(commit: Commit): void {
    this.#database.exec('BEGIN');
    try {
      this.#apply(commit);
      this.#database.exec('COMMIT');
    } catch (error) {
      if (this.#database.inTransaction) this.#database.exec('ROLLBACK');
      throw error;
    }
    if (commit.removed.length > 0) this.#shrink();
  }

  close(): void {
    this.#database?.close();
  }

  #apply({ stored, removed, parkings, types, lastStamp }: Commit): void {
    if (removed.length > 0) {
      this.#run('DELETE FROM entries WHERE sequence IN (SELECT value FROM json_each(?))', [JSON.stringify(removed)]);
    }
    const values = stored.map((value) => (value instanceof Uint8Array ? bufferOver(value) : value));
    for (let next = 0; next < values.length;) {
      const isFull = values.length - next >= 2 * ROWS_PER_INSERT;
      this.#run(isFull ? INSERT_MANY : INSERT_ONE, values.slice(next, (next += isFull ? 2 * ROWS_PER_INSERT : 2)));
    }
    for (const [sequence, parking] of parkings) {
      if (parking === null) this.#run('DELETE FROM parkings WHERE sequence = ?', [sequence]);
      else this.#run('INSERT OR REPLACE INTO parkings VALUES (?, ?)', [sequence, parking]);
    }
    for (const type of types) this.#run('INSERT OR REPLACE INTO types VALUES (?, ?)', type);
    if (lastStamp > 0) this.#run('UPDATE clock SET last_stamp = max(last_stamp, ?)', [lastStamp]);
  }

  #shrink(): void {
    try {
      const free = this.#number('PRAGMA freelist_count');
      if (free < SPARE_PAGES || free < this.#number('PRAGMA page_count') / 2) return;
      this.#rows('PRAGMA incremental_vacuum');
      this.#rows('PRAGMA wal_checkpoint(TRUNCATE)');
    } catch {
      // The commit stands. Shrinking needs a little room itself, and is tried again after the next removal.
    }
  }

  #checkFormat(): void {
    if (this.#number('PRAGMA application_id') !== APPLICATION_ID) throw new Error('it is not the file of a space');
    const version = this.#number('PRAGMA user_version');
    if (version !== FORMAT_VERSION) {
      throw new Error(`it has format version ${version}, and this spaceunit reads version ${FORMAT_VERSION}`);
    }
  }

  #statement(sql: string): Database.Statement {
    if (!this.#statements.has(sql)) this.#statements.set(sql, this.#database.prepare(sql));
    return this.#statements.get(sql)!;
  }

  #run(sql: string, values: readonly unknown[]): void {
    this.#statement(sql).run(values);
  }

  #rows<Row extends unknown[]>(sql: string, values: readonly unknown[] = []): Row[] {
    return (this.#statement(sql).all(values) as object[]).map((row) => Object.values(row) as Row);
  }

  #number(sql: string): number {
    return this.#rows<[number]>(sql)[0]![0];
  }
}
