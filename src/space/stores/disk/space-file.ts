import { existsSync, mkdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { checksumOf, DamageError } from './checksum.js';
import type { Body, Commit, Opened, SpaceFileApi } from './protocol.js';
import { Statements } from './statements.js';
import { upgradeFormat1 } from './upgrade.js';

/** Goes into SQLite's `user_version`. docs/durability.md describes the format. */
const FORMAT_VERSION = 2;
/** "SpcU", which tells a space's file from any other SQLite database. */
const APPLICATION_ID = 0x53706355;

const ROWS_PER_INSERT = 100;
const PAGE_BYTES = 4 * 2 ** 20;
/** Fewer free pages than this are not worth handing back. */
const SPARE_PAGES = 256;

const SCHEMA = `
  CREATE TABLE entries (sequence INTEGER PRIMARY KEY, body BLOB NOT NULL, checksum INTEGER NOT NULL);
  CREATE TABLE parkings (sequence INTEGER PRIMARY KEY, parking TEXT NOT NULL, checksum INTEGER NOT NULL);
  CREATE TABLE types (name TEXT PRIMARY KEY, description TEXT NOT NULL, checksum INTEGER NOT NULL);
  PRAGMA application_id = ${APPLICATION_ID};`;

const INSERT_ONE = 'REPLACE INTO entries VALUES (?, ?, ?)';
const INSERT_MANY = INSERT_ONE + ', (?, ?, ?)'.repeat(ROWS_PER_INSERT - 1);

/** libsql binds a Buffer, which arrives from another thread as a plain Uint8Array. */
const bufferOver = ({ buffer, byteOffset, byteLength }: Uint8Array): Buffer =>
  Buffer.from(buffer, byteOffset, byteLength);

/** One space's SQLite database. */
export class SpaceFile implements SpaceFileApi {
  #sql!: Statements;

  open(file: string): Opened {
    // SQLite takes an empty file for a new one. This marker tells a crash during creation from a file that was emptied.
    const marker = `${file}-new`;
    mkdirSync(dirname(file), { recursive: true });
    if (!existsSync(file) && !existsSync(`${file}-wal`)) writeFileSync(marker, '', { flush: true });
    const isEmpty = !statSync(file, { throwIfNoEntry: false })?.size;
    // Before SQLite sees it, as it would delete the log.
    if (isEmpty && !existsSync(marker))
      throw new DamageError(existsSync(file) ? 'it is empty' : 'only its log is left');

    const sql = (this.#sql = new Statements(file));
    // The lock lasts as long as the connection, and the system drops it when the process dies.
    sql.exec('PRAGMA locking_mode = EXCLUSIVE');
    const isNew = sql.number('SELECT count(*) FROM sqlite_schema') === 0;
    if (isNew && !existsSync(marker)) throw new DamageError('it has no tables');
    const version = isNew ? 0 : this.#formatVersion();
    sql.exec(`
      PRAGMA auto_vacuum = INCREMENTAL;
      PRAGMA journal_mode = WAL;
      PRAGMA journal_size_limit = ${2 ** 22};
      PRAGMA synchronous = FULL;`);
    sql.transaction(() => {
      if (isNew) sql.exec(SCHEMA);
      if (version === 1) upgradeFormat1(sql);
      if (version < FORMAT_VERSION) sql.exec(`PRAGMA user_version = ${FORMAT_VERSION}`);
    });
    rmSync(marker, { force: true });
    const text = <Key>([key, value]: [Key, Buffer]) => [key, value.toString()] as const;
    return {
      types: new Map(
        this.#checked<string>('type', 'CAST(name AS BLOB), CAST(description AS BLOB), checksum FROM types').map(text),
      ),
      parkings: new Map(
        this.#checked<number>('parked entry', 'sequence, CAST(parking AS BLOB), checksum FROM parkings').map(text),
      ),
    };
  }

  page(after: number): [number, Body][] {
    // By size as well as by count, since entries may be large.
    const query = `
      sequence, CAST(body AS BLOB), checksum FROM entries WHERE sequence IN (
        SELECT sequence FROM (
          SELECT sequence, sum(size) OVER (ORDER BY sequence) - size AS offset
          FROM (SELECT sequence, length(body) AS size FROM entries WHERE sequence > ? ORDER BY sequence LIMIT 5000))
        WHERE offset < ${PAGE_BYTES})
      ORDER BY sequence`;
    return this.#checked<number>('entry', query, [after]).map(([sequence, body]) => [
      sequence,
      body[0] === '['.charCodeAt(0) ? body.toString() : body,
    ]);
  }

  commit(commit: Commit): void {
    this.#sql.transaction(() => this.#apply(commit));
    if (commit.removed.length > 0) this.#shrink();
  }

  close(): void {
    this.#sql?.close();
  }

  /** Values are read as bytes, since damaged text need not be UTF-8. */
  #checked<Key extends number | string>(what: string, query: string, values: unknown[] = []): [Key, Buffer][] {
    return this.#sql
      .rows<[number | Buffer, Buffer | null, number]>(`SELECT ${query}`, values)
      .map(([stored, value, checksum]) => {
        const key = (typeof stored === 'number' ? stored : String(stored)) as Key;
        if (value && checksumOf(key, value) === checksum) return [key, value];
        throw new DamageError(`${what} ${key} does not match its checksum`);
      });
  }

  #apply({ stored, removed, parkings, types }: Commit): void {
    const sql = this.#sql;
    if (removed.length > 0) {
      sql.run('DELETE FROM entries WHERE sequence IN (SELECT value FROM json_each(?))', [JSON.stringify(removed)]);
    }
    for (let next = 0; next < stored.length;) {
      const rows = stored.length - next >= 2 * ROWS_PER_INSERT ? ROWS_PER_INSERT : 1;
      const values: unknown[] = [];
      while (values.length < 3 * rows) {
        const [sequence, body] = [stored[next++] as number, stored[next++] as Body];
        values.push(sequence, typeof body === 'string' ? body : bufferOver(body), checksumOf(sequence, body));
      }
      sql.run(rows > 1 ? INSERT_MANY : INSERT_ONE, values);
    }
    for (const [sequence, parking] of parkings) {
      if (parking === null) sql.run('DELETE FROM parkings WHERE sequence = ?', [sequence]);
      else sql.run('REPLACE INTO parkings VALUES (?, ?, ?)', [sequence, parking, checksumOf(sequence, parking)]);
    }
    for (const [name, record] of types) {
      const json = JSON.stringify(record);
      sql.run('REPLACE INTO types VALUES (?, ?, ?)', [name, json, checksumOf(name, json)]);
    }
  }

  #shrink(): void {
    const sql = this.#sql;
    try {
      const free = sql.number('PRAGMA freelist_count');
      if (free < SPARE_PAGES || free < sql.number('PRAGMA page_count') / 2) return;
      sql.rows('PRAGMA incremental_vacuum');
      sql.rows('PRAGMA wal_checkpoint(TRUNCATE)');
    } catch {
      // The commit stands. Shrinking needs a little room itself, and is tried again after the next removal.
    }
  }

  #formatVersion(): number {
    if (this.#sql.number('PRAGMA application_id') !== APPLICATION_ID) throw new Error('it is not the file of a space');
    const version = this.#sql.number('PRAGMA user_version');
    if (version >= 1 && version <= FORMAT_VERSION) return version;
    throw new Error(`it has format version ${version}, and this spaceunit reads versions 1 to ${FORMAT_VERSION}`);
  }
}
