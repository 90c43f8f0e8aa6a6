import type { DeclaredId, EntryId } from '../query/ids.js';
import type { Database } from './database.js';

/** One version of one entry. */
export interface Row {
  readonly entry: object;
  /** A bigint only where a number could not hold it, so that `1` and `1n` are one key. */
  readonly id: EntryId;
  readonly stamp: number;
  readonly properties: Readonly<Record<string, unknown>>;
}

/** The entries of one call that share a type. Several may be versions of one id, in any order. */
export interface Batch {
  readonly typeName: string;
  readonly declaredId: DeclaredId;
  readonly rows: readonly Row[];
  readonly signal: AbortSignal | undefined;
  readonly redelivery: boolean;
  /** Records that a row cannot be stored, if `error` is a ValueError, and throws any other error. */
  refuse(row: Row, error: unknown): void;
}

/**
 * Where an archive handler keeps entries. Calls may overlap, and any may be repeated. An error means that the entries
 * stay in the space: `explain` says whether they are tried again, or searched for the one at fault.
 */
export interface ArchiveStore extends Database {
  /**
   * Called for each type in a batch. When it resolves, each row is durable, or was given to `batch.refuse`, or is older
   * than the stored row of its id. When it rejects, any of the rows may have been stored.
   */
  write(batch: Batch): Promise<void>;
  /** Called before a run's first write. No row has a greater stamp. It is 0 for an empty archive, and creates none. */
  highestStamp(): Promise<number>;
  /** Called before a write that passes the recorded stamp. It never lowers that, and is durable with the next write. */
  recordStamp(stamp: number): Promise<void>;
}

/** An archive in a database that does not remove expired entries by itself. */
export interface ExpiringStore extends ArchiveStore {
  /** Called from time to time, and never while it runs. It works in short steps, between which writes go on. */
  deleteExpired(): Promise<void>;
}
