import { option, type OptionsOf } from '../../../common/declaration.js';

/** `off` refuses requests for write order, `operation` keeps it on request, and `all` always does. */
export type FifoSupport = 'off' | 'operation' | 'all';

/** Java's names for the same. */
export const FifoSupport = Object.freeze({ OFF: 'off', OPERATION: 'operation', ALL: 'all' } as const);

/** What the text of a CSV cell is turned into. */
export type PropertyType = 'text' | 'number' | 'integer' | 'bigint' | 'boolean' | 'date';

/** By the name of a Java or TypeScript type, without its package, in lower case. */
const PROPERTY_TYPES = new Map<string, PropertyType>(
  Object.entries({
    text: ['string', 'char', 'character', 'uuid'],
    number: ['number', 'double', 'float', 'bigdecimal'],
    integer: ['int', 'integer', 'long', 'short', 'byte', 'biginteger'],
    bigint: ['bigint'],
    boolean: ['boolean'],
    date: ['date', 'timestamp', 'instant', 'localdate', 'localdatetime', 'offsetdatetime', 'zoneddatetime'],
  }).flatMap(([type, names]) => names.map((name) => [name, type as PropertyType] as const)),
);

export function propertyTypeNamed(name: string): PropertyType | undefined {
  return PROPERTY_TYPES.get(name.slice(name.lastIndexOf('.') + 1).toLowerCase());
}

const KINDS: Readonly<Record<PropertyType, readonly string[]>> = {
  text: ['string'],
  number: ['number', 'bigint'],
  integer: ['number', 'bigint'],
  bigint: ['number', 'bigint'],
  boolean: ['boolean'],
  date: ['string', 'number'],
};

/** An object may be a `Decimal`, a `Uuid` or a `Date`, so only primitives are judged. */
export function contradicts(value: unknown, type: PropertyType): boolean {
  return value !== undefined && typeof value !== 'object' && !KINDS[type].includes(typeof value);
}

const INDEX_TYPES = ['NONE', 'DEFAULT', 'BASIC', 'EQUAL', 'EXTENDED', 'ORDERED', 'EQUAL_AND_ORDERED'] as const;

/** Java's kinds of index. All but `NONE` mean the same, as every index serves both equality and ranges. */
export type SpaceIndexType = (typeof INDEX_TYPES)[number];
export const SpaceIndexType = Object.freeze(Object.fromEntries(INDEX_TYPES.map((name) => [name, name]))) as {
  readonly [Name in SpaceIndexType]: Name;
};
export const INDEX_TYPE = option.choice(...INDEX_TYPES);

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
  /** @internal Of a document type: the names of its ancestors, the oldest first. */
  supertypes?: readonly string[];
  /** @internal From `fixed-property`. */
  propertyTypes?: ReadonlyMap<string, PropertyType>;
}
