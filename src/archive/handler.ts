import type { Batching } from '../events/loop/loop-settings.js';
import type { EntryMetadata } from '../space/entries/entry-metadata.js';
import type { Lift, StampedArchive } from './stamp-lift.js';

export interface ArchiveContext {
  /** Aborts when the batch's transaction times out, or when a stop reaches its deadline. */
  readonly signal: AbortSignal;
  /** Whether some of these entries are known to have been handed over before. */
  readonly redelivery?: boolean;
  /** The type, id and version stamp of an entry of this batch. */
  metadataOf?(entry: object): EntryMetadata | undefined;
  /** @internal It is here so that it also reaches a built-in handler that a user's handler calls. */
  liftFor?(archive: StampedArchive): Promise<Lift>;
}

/** Stores entries for good. Delivery is at least once, so storing an entry twice must be harmless. */
export interface ArchiveOperationHandler<Entry = object> {
  /** For a handler that writes files. It takes the place of the container's `batchSize` and `lingerTime`. */
  readonly batching?: Batching | undefined;
  supportsBatchArchiving(): boolean;
  archive(entries: readonly Entry[], context: ArchiveContext): Promise<void> | void;
}

/** The archives of a container: one handler, a list of them, or each under its name. */
export type ArchiveHandlers<Entry = object> =
  | ArchiveOperationHandler<Entry>
  | readonly ArchiveOperationHandler<Entry>[]
  | Readonly<Record<string, ArchiveOperationHandler<Entry>>>;
