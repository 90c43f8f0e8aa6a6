import type { EntryId } from '../../space/entry-metadata.js';

/** One version of one entry. */
export interface Row {
  readonly entry: object;
  readonly id: EntryId;
  readonly stamp: number;
  readonly properties: Readonly<Record<string, unknown>>;
}

/** The entries of one call that share a type. */
export interface Batch {
  readonly typeName: string;
  readonly idProperty: string;
  readonly rows: readonly Row[];
  readonly signal: AbortSignal | undefined;
  readonly redelivery: boolean;
  /** Records that a row cannot be stored, if `error` is a Refusal, and throws any other error. */
  refuse(row: Row, error: unknown): void;
}

/** What is particular to one database. */
export interface ArchiveStore {
  /** Stores or refuses every row. No write is in flight when it settles. */
  write(batch: Batch): Promise<void>;
  /** The UnavailableError or SetupError that an error of the driver amounts to. */
  explain(error: unknown): Error;
  close(): Promise<void>;
}
