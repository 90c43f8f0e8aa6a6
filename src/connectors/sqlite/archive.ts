import { existsSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { ConstantBackoff, handleWhen, retry } from 'cockatiel';
import Database from 'libsql';
import { UnavailableError } from '../../common/faults.js';
import type { ArchiveStore, Batch } from '../archive.js';
import { explainSqliteError, isBusy } from './faults.js';
import { highestStampIn, recordStampIn } from './stamps.js';
import { SqliteWriter } from './writer.js';

/** SQLite's own wait for another writer would block the event loop. */
const whileBusy = retry(handleWhen(isBusy), { maxAttempts: 100, backoff: new ConstantBackoff(10) });

export class SqliteArchive implements ArchiveStore {
  readonly #file: string;
  readonly #writers = new Map<string, SqliteWriter>();
  #connection: { db: Database.Database; schemaVersion: () => unknown } | undefined;
  #knownSchemaVersion: unknown;
  #stampToRecord = 0;
  #closed = false;

  constructor(file: string) {
    this.#file = file;
  }

  async write(batch: Batch): Promise<void> {
    await whileBusy.execute(() => this.#transact(batch), batch.signal);
  }

  async highestStamp(): Promise<number> {
    return existsSync(this.#file) ? whileBusy.execute(() => highestStampIn(this.#open().db)) : 0;
  }

  /** It goes into the transaction of the next write, which saves a wait for the disk. */
  async recordStamp(stamp: number): Promise<void> {
    this.#stampToRecord = Math.max(this.#stampToRecord, stamp);
  }

  explain(error: unknown): Error {
    return explainSqliteError(error, this.#file);
  }

  async close(): Promise<void> {
    const db = this.#connection?.db;
    this.#closed = true;
    this.#connection = undefined;
    this.#writers.clear();
    try {
      // libsql keeps the file open until its statements are collected. This leaves every row in the one file.
      db?.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    } finally {
      db?.close();
    }
  }

  #open(): ReturnType<typeof open> {
    if (this.#closed) throw new UnavailableError(`${this.#file} has been closed`);
    return (this.#connection ??= open(this.#file));
  }

  #transact(batch: Batch): void {
    batch.signal?.throwIfAborted();
    const { db, schemaVersion } = this.#open();
    db.exec('BEGIN IMMEDIATE');
    try {
      // Someone else may have altered or dropped a table.
      if (schemaVersion() !== this.#knownSchemaVersion) this.#writers.clear();
      const writer = this.#writers.get(batch.typeName) ?? new SqliteWriter(db, batch);
      this.#writers.set(batch.typeName, writer);
      writer.write(batch);
      if (this.#stampToRecord > 0) recordStampIn(db, this.#stampToRecord);
      this.#knownSchemaVersion = schemaVersion();
      db.exec('COMMIT');
      this.#stampToRecord = 0;
    } catch (error) {
      this.#writers.clear();
      if (db.inTransaction) db.exec('ROLLBACK');
      throw error;
    }
  }
}

function open(file: string): { db: Database.Database; schemaVersion: () => unknown } {
  mkdirSync(dirname(file), { recursive: true });
  const db = new Database(file);
  try {
    // A commit removes the only other copy of its entries, so it has to reach the disk.
    db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL');
    const statement = db.prepare('SELECT schema_version FROM pragma_schema_version').raw();
    return { db, schemaVersion: () => (statement.all([]) as unknown[][])[0]?.[0] };
  } catch (error) {
    db.close();
    throw error;
  }
}
