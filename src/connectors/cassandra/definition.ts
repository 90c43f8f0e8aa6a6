import { type CqlType, NEW_TYPES, type NewType } from './values.js';

export interface ColumnDefinition {
  readonly name: string;
  readonly type: CqlType;
}

/** The last drop of a column. */
export interface Drop {
  readonly type: string;
  readonly stamp: number;
}

export interface TableDefinition {
  readonly name: string;
  /** Quoted, and with its keyspace. */
  readonly qualifiedName: string;
  /** Undefined for a table that the user made. */
  readonly format: number | undefined;
  readonly columns: readonly ColumnDefinition[];
  readonly partitionKey: readonly string[];
  readonly clusteringKey: readonly string[];
  readonly drops: ReadonlyMap<string, Drop>;
  /** The table's own time to live, in seconds. */
  readonly defaultTtl?: number;
}

/** Ids of any kind are kept as text, and this second key column tells `1` from `'1'`. */
export const ID_KIND = '_spaceunit_id_kind';

/** The format of a table that has more than a column for each property. */
export const LATEST_FORMAT = 2;

const KIND_COLUMN = new RegExp(`^_spaceunit_(${NEW_TYPES.join('|')})_`);

/** A kind column holds those values of a property that the column of the property's own name cannot. */
export function kindColumnOf(property: string, type: NewType): string {
  return `_spaceunit_${type}_${property}`;
}

export function isKindColumn(name: string): boolean {
  return KIND_COLUMN.test(name);
}

/** The comment of each table that a handler creates. */
export function commentFor(format: number): string {
  return `spaceunit format ${format}`;
}

export function formatOf({ comment }: { comment: string }): number | undefined {
  const format = /^spaceunit format (\d+)$/.exec(comment)?.[1];
  return format === undefined ? undefined : Number(format);
}
