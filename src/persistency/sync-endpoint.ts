import type { RecordedChange } from '../connectors/tables.js';

/** One committed write, update or take. */
export type DataChange = RecordedChange;

/** Stores a space's changes. They come in order for each id and at least once, so a repeat must be harmless. */
export interface SpaceSynchronizationEndpoint {
  /** Where the changes go, for messages. It must hold no password. */
  readonly location?: string;
  /** The types that it stores. By default, all that are not transient. */
  readonly typeNames?: readonly string[];
  /** Throws what an archive handler would. `signal` aborts when the batch has been given up. */
  synchronize(changes: readonly DataChange[], context: { readonly signal: AbortSignal }): Promise<void> | void;
}
