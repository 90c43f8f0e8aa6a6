import type { EntryId } from '../../query/ids.js';

/** What the space knows about one written version of an entry. */
export interface EntryMetadata {
  readonly typeName: string;
  /** The property that holds this entry's id. For a compound id it is all their names, as in `source, id`. */
  readonly idProperty: string;
  /** The id properties that the type declares. Undefined if it declares none, so that its entries may differ in theirs. */
  readonly declaredId: readonly string[] | undefined;
  readonly id: EntryId;
  /** Rises with every write of the id, across restarts too, so the greater stamp is the newer version. */
  readonly stamp: number;
}
