/** `off` refuses requests for write order, `operation` keeps it on request, and `all` always does. */
export type FifoSupport = 'off' | 'operation' | 'all';

export interface IndexOptions {
  /** One path, or several for a compound index. Every index serves both equality and ranges. */
  readonly paths: readonly string[];
  readonly unique?: boolean;
}

/** What `space-type` and the class decorators both declare. */
export interface SpaceTypeOptions {
  readonly typeName: string;
  /** By default `id`, `Id`, `ID` or `_id`, whichever the first entry has, or else a generated `_id`. */
  readonly idProperty?: string;
  /** Gives an entry without an id a UUID, and sets it on the object that was written. */
  readonly autoGenerateId?: boolean;
  readonly routingProperty?: string;
  /** The property that counts an entry's versions. It turns optimistic locking on. */
  readonly versionProperty?: string;
  /** Optimistic locking by the `version` of a SpaceDocument. */
  readonly optimisticLock?: boolean;
  /** False makes the type transient: its changes are not written behind. */
  readonly persist?: boolean;
  readonly fifo?: FifoSupport;
  readonly fifoGroupingProperty?: string;
  readonly indexes?: readonly IndexOptions[];
}
