import { option, type OptionsOf } from '../../../common/declaration.js';

/** `off` refuses requests for write order, `operation` keeps it on request, and `all` always does. */
export type FifoSupport = 'off' | 'operation' | 'all';

/** What the text of a CSV cell is turned into. */
export type PropertyType = 'text' | 'number' | 'integer' | 'bigint' | 'boolean' | 'date';

export const INDEX_OPTIONS = {
  /** One path, or several for a compound index. Every index serves both equality and ranges. */
  paths: option.list<string>().required(),
  /** Refuses two entries with the same values. */
  unique: option.flag().default(false),
};

export interface IndexOptions extends OptionsOf<typeof INDEX_OPTIONS> {}

/** What `space-type` and the class decorators both declare. */
export const TYPE_OPTIONS = {
  /** The type's name. */
  typeName: option.text().required(),
  /**
   * Several names, in an array or with commas between them, make a compound id. Without this option each entry is
   * keyed by the first of its `_id`, `id`, `Id` and `ID` that has a value, or else gets a generated `_id`.
   */
  idProperty: option.any<string | readonly string[]>(),
  /** Gives an entry without an id a UUID, and sets it on the object that was written. */
  autoGenerateId: option.flag(),
  /** The property that chooses the partition. */
  routingProperty: option.text(),
  /** The property that counts an entry's versions. It turns optimistic locking on. */
  versionProperty: option.text(),
  /** Refuses an update from a stale `version` of a SpaceDocument. */
  optimisticLock: option.flag(),
  /** False makes the type transient: its changes are not written behind. */
  persist: option.flag().default(true),
  /** Whether entries come out in write order: never, on request or always. */
  fifo: option.choice<FifoSupport>('off', 'operation', 'all'),
  /** The property whose values form FIFO groups. */
  fifoGroupingProperty: option.text(),
  /** The indexes. On a class they are beside those of `@SpaceIndex`, such as compound ones. */
  indexes: option.list<IndexOptions>(),
};

export interface SpaceTypeOptions extends OptionsOf<typeof TYPE_OPTIONS> {
  /** @internal From `fixed-property`. */
  propertyTypes?: ReadonlyMap<string, PropertyType>;
}
