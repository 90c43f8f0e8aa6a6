export type EntryId = string | number | bigint;

/** What the space knows about one written version of an entry. */
export interface EntryMetadata {
  readonly typeName: string;
  readonly idProperty: string;
  readonly id: EntryId;
  /** Rises with every write of the id, across restarts too, so the greater stamp is the newer version. */
  readonly stamp: number;
}
