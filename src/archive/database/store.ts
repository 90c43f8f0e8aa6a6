import type { EntryId } from '../../space/entries/entry-metadata.js';
import type { DeclaredId } from '../../space/entries/identity.js';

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
  /** Records that a row cannot be stored, if `error` is a Refusal, and throws any other error. */
  refuse(row: Row, error: unknown): void;
}

/** What is particular to one database. It connects on the first call, and again after a failure. */
export interface ArchiveStore {
  /** Stores or refuses every row, except that a row never replaces one with a greater stamp. */
  write(batch: Batch): Promise<void>;
  /** No row has a greater stamp, if `recordStamp` came before each write. It is 0 for an empty archive, and creates none. */
  highestStamp(): Promise<number>;
  /** Raises the record of the highest stamp, and never lowers it. It is durable with the next write. */
  recordStamp(stamp: number): Promise<void>;
  /** The fault of `events/faults.ts` that an error of the driver amounts to. */
  explain(error: unknown): Error;
  close(): Promise<void>;
}
