import { existsSync, mkdirSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { toBuffer } from '../../../connectors/shared/values.js';
import { type Sql, sql } from '../../../connectors/sql/kysely.js';
import { SqliteConnection } from '../../../connectors/sqlite/connection.js';
import { compile, rowInsert } from '../../../connectors/sqlite/statements.js';
import { COPYING, isRaised, PAUSING } from './backup-flags.js';
import { checksumOf, DamageError } from './checksum.js';
import { Head } from './head.js';
import type { Body, Commit, Opened, TypeRecord } from './protocol.js';
import { upgradeFormat1 } from './upgrade.js';

/** Goes into SQLite's `user_version`. docs/durability.md describes the format. */
const FORMAT_VERSION = 2;
/** "SpcU", which tells a space's file from any other SQLite database. */
const APPLICATION_ID = 0x53706355;

/** Another unit that shares the folder may have the file open for a moment, to look for stranded entries. */
const LOCK_TIMEOUT = 2000;
const PAGE_BYTES = 4 * 2 ** 20;
/** Fewer free pages than this are not worth handing back. */
const SPARE_PAGES = 256;

/** SQLite's own default: how many pages the log may have before they are moved into the database. */
const CHECKPOINT_PAGES = 1000;
const PAUSE_RECHECK = 5;

const SCHEMA = [
  sql`CREATE TABLE entries (sequence INTEGER PRIMARY KEY, body BLOB NOT NULL, checksum INTEGER NOT NULL)`,
  sql`CREATE TABLE parkings (sequence INTEGER PRIMARY KEY, parking TEXT NOT NULL, checksum INTEGER NOT NULL)`,
  sql`CREATE TABLE types (name TEXT PRIMARY KEY, description TEXT NOT NULL, checksum INTEGER NOT NULL)`,
  sql`PRAGMA application_id = ${sql.lit(APPLICATION_ID)}`,
];

const INSERT_ENTRIES = rowInsert(3, (rows) => sql`REPLACE INTO entries VALUES ${rows}`);

const sumOf = (numbers: readonly number[]): number => numbers.reduce((sum, number) => sum + number, 0);

/** One space's SQLite database. Its journal calls it on a thread. */
export class SpaceFile {
  readonly #connection = new SqliteConnection();
  readonly #run = (statement: Sql): unknown[][] => this.#connection.rows(compile(statement));
  /** The sum of each type's counts, which only rises. */
  readonly #progress = new Map<string, number>();
  #head: Head | undefined;
  #folder = '';
  #isBeingCopied = false;

  open(file: string): Opened {
    mkdirSync((this.#folder = dirname(file)), { recursive: true });
    const head = (this.#head = new Head(`${file}-head`));
    const [size, hasLog] = [statSync(file, { throwIfNoEntry: false })?.size, existsSync(`${file}-wal`)];
    const due = head.found ?? (size === undefined && !hasLog ? 0 : undefined);
    // Before SQLite sees it, as it would delete the log.
    if (!size && due !== 0)
      throw new DamageError(size === 0 ? 'it is empty' : hasLog ? 'only its log is left' : 'it is missing');
    if (!size) head.begin();

    // The lock lasts as long as the connection, and the system drops it when the process dies.
    const locking = [sql`PRAGMA busy_timeout = ${sql.lit(LOCK_TIMEOUT)}`, sql`PRAGMA locking_mode = EXCLUSIVE`];
    this.#connection.open(file, locking.map(compile));
    const isNew = this.#number(sql`SELECT count(*) FROM sqlite_schema`) === 0;
    if (isNew && due !== 0) throw new DamageError('it has no tables');
    const version = isNew ? 0 : this.#formatVersion();
    this.#run(sql`PRAGMA auto_vacuum = INCREMENTAL`);
    this.#run(sql`PRAGMA journal_mode = WAL`);
    this.#run(sql`PRAGMA journal_size_limit = ${sql.lit(2 ** 22)}`);
    this.#connection.transaction(() => {
      if (isNew) SCHEMA.forEach(this.#run);
      if (version === 1) upgradeFormat1(this.#run);
      if (version < FORMAT_VERSION) this.#run(sql`PRAGMA user_version = ${sql.lit(FORMAT_VERSION)}`);
    });
    const texts = <Key extends number | string>(what: string, select: Sql) =>
      new Map(this.#checked<Key>(what, select).map(([key, value]) => [key, value.toString()]));
    const rows = texts<string>('type', sql`SELECT CAST(name AS BLOB), CAST(description AS BLOB), checksum FROM types`);
    const types = new Map([...rows].map(([name, json]) => [name, JSON.parse(json) as TypeRecord]));
    const progress = this.#progressWith(types);
    if (progress < (due ?? 0)) throw new DamageError('it lacks commits that its -head file records');
    head.advance(progress);
    return {
      types,
      parkings: texts('parked entry', sql`SELECT sequence, CAST(parking AS BLOB), checksum FROM parkings`),
    };
  }

  /** The next entries after a sequence number, in order. None means that there are no more. */
  page(after: number): [sequence: number, body: Body][] {
    // By size as well as by count, since entries may be large.
    const select = sql`
      SELECT sequence, CAST(body AS BLOB), checksum FROM entries WHERE sequence IN (
        SELECT sequence FROM (
          SELECT sequence, sum(size) OVER (ORDER BY sequence) - size AS offset
          FROM (SELECT sequence, length(body) AS size FROM entries WHERE sequence > ${after} ORDER BY sequence LIMIT 5000))
        WHERE offset < ${PAGE_BYTES})
      ORDER BY sequence`;
    return this.#checked<number>('entry', select).map(([sequence, body]) => [
      sequence,
      body[0] === '['.charCodeAt(0) ? body.toString() : body,
    ]);
  }

  commit(commit: Commit): void {
    this.#heedBackup();
    this.#connection.transaction(() => this.#apply(commit));
    this.#head!.advance(this.#progressWith(commit.types));
    if (commit.removed.length > 0 && !this.#isBeingCopied) this.#shrink();
  }

  close(): void {
    this.#head?.close();
    this.#connection.close();
  }

  #heedBackup(): void {
    if (this.#isBeingCopied !== isRaised(this.#folder, COPYING)) {
      this.#isBeingCopied = !this.#isBeingCopied;
      this.#run(sql`PRAGMA wal_autocheckpoint = ${sql.lit(this.#isBeingCopied ? 0 : CHECKPOINT_PAGES)}`);
    }
    while (this.#isBeingCopied && isRaised(this.#folder, PAUSING)) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, PAUSE_RECHECK);
    }
  }

  #progressWith(types: ReadonlyMap<string, TypeRecord>): number {
    for (const [name, { counts }] of types) this.#progress.set(name, sumOf(Object.values(counts) as number[]));
    return sumOf([...this.#progress.values()]);
  }

  /** Values are read as bytes, since damaged text need not be UTF-8. */
  #checked<Key extends number | string>(what: string, select: Sql): [Key, Buffer][] {
    return (this.#run(select) as [number | Uint8Array | null, Uint8Array | null, number][]).map(
      ([stored, value, checksum]) => {
        const key = (stored instanceof Uint8Array ? toBuffer(stored).toString() : (stored ?? '')) as Key;
        if (value && checksumOf(key, value) === checksum) return [key, toBuffer(value)];
        throw new DamageError(`${what} ${key} does not match its checksum`);
      },
    );
  }

  #apply({ stored, removed, parkings, types }: Commit): void {
    if (removed.length > 0) {
      this.#run(sql`DELETE FROM entries WHERE sequence IN (SELECT value FROM json_each(${JSON.stringify(removed)}))`);
    }
    const values: unknown[] = [];
    for (let next = 0; next < stored.length; next += 2) {
      values.push(stored[next], stored[next + 1], checksumOf(stored[next] as number, stored[next + 1] as Body));
    }
    const [refused] = this.#connection.insert(INSERT_ENTRIES, values);
    if (refused) throw new Error(refused[1]);
    for (const [sequence, parking] of parkings) {
      if (parking === null) this.#run(sql`DELETE FROM parkings WHERE sequence = ${sequence}`);
      else this.#run(sql`REPLACE INTO parkings VALUES (${sequence}, ${parking}, ${checksumOf(sequence, parking)})`);
    }
    for (const [name, record] of types) {
      const json = JSON.stringify(record);
      this.#run(sql`REPLACE INTO types VALUES (${name}, ${json}, ${checksumOf(name, json)})`);
    }
  }

  #shrink(): void {
    try {
      const free = this.#number(sql`PRAGMA freelist_count`);
      if (free < SPARE_PAGES || free < this.#number(sql`PRAGMA page_count`) / 2) return;
      this.#connection.exec(compile(sql`PRAGMA incremental_vacuum`));
      this.#run(sql`PRAGMA wal_checkpoint(TRUNCATE)`);
    } catch {
      // The commit stands. Shrinking needs a little room itself, and is tried again after the next removal.
    }
  }

  #formatVersion(): number {
    if (this.#number(sql`PRAGMA application_id`) !== APPLICATION_ID) throw new Error('it is not the file of a space');
    const version = this.#number(sql`PRAGMA user_version`);
    if (version >= 1 && version <= FORMAT_VERSION) return version;
    throw new Error(`it has format version ${version}, and this spaceunit reads versions 1 to ${FORMAT_VERSION}`);
  }

  #number(select: Sql): number {
    return this.#run(select)[0]![0] as number;
  }
}
