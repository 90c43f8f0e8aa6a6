import type { EntryId } from '../space/entry-metadata.js';

/** One committed write, update or take. */
export interface DataChange {
  readonly operation: 'write' | 'update' | 'remove';
  readonly typeName: string;
  readonly idProperty: string;
  readonly id: EntryId;
  /** The entry's properties: as written, or as they were when it was taken. */
  readonly properties: Readonly<Record<string, unknown>>;
  /** The properties that an update has done away with. */
  readonly unset: readonly string[];
}

/** Stores a space's changes. They come in order for each id and at least once, so a repeat must be harmless. */
export interface SpaceSynchronizationEndpoint {
  /** Where the changes go, for messages. It must hold no password. */
  readonly location?: string;
  /** The types that it can store. By default, all. */
  readonly typeNames?: readonly string[];
  /** Throws what an archive handler would. `signal` aborts when the batch has been given up. */
  synchronize(changes: readonly DataChange[], context: { readonly signal: AbortSignal }): Promise<void> | void;
}
