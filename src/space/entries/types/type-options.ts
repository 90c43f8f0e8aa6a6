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
  /**
   * Several names, in an array or with commas between them, make a compound id. Without this option each entry is
   * keyed by the first of its `_id`, `id`, `Id` and `ID` that has a value, or else gets a generated `_id`.
   */
  readonly idProperty?: string | readonly string[];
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

export const TYPE_OPTIONS: readonly (keyof SpaceTypeOptions)[] = [
  'typeName',
  'idProperty',
  'autoGenerateId',
  'routingProperty',
  'versionProperty',
  'optimisticLock',
  'persist',
  'fifo',
  'fifoGroupingProperty',
  'indexes',
];
