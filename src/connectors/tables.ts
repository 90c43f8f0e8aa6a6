import { isDeepStrictEqual } from 'node:util';
import { EntryRejectedError } from '../common/faults.js';
import { type EntryId, labelOf } from '../query/ids.js';
import type { Properties } from '../query/syntax.js';
import type { ColdTable, ColdTableSettings } from './cold-table.js';
import { type Database, DatabaseClient } from './database.js';
import { Mapping } from './mapping.js';
import { ValueError } from './shared/values.js';
import type { SqlAccess } from './sql-databases.js';

/** What a space knows of a type before its rows arrive. */
export interface LoadedType {
  readonly typeName: string;
  /** Undefined if the type declares none. For a compound id it is all the names, as in `source, id`. */
  readonly idProperty: string | undefined;
  /** The id property, unless another is declared. */
  readonly routingProperty: string | undefined;
  /** What the type's `@SpaceInitialLoadQuery` method returned. */
  readonly where: string | undefined;
}

/** One query of an initial load. */
export interface Load extends LoadedType {
  /** Counted from 1. */
  readonly partitionNumber: number;
  readonly numberOfPartitions: number;
  readonly fetchSize: number;
  readonly signal: AbortSignal;
  /** Is told what the database is asked, for messages. */
  noteQuery(text: string): void;
}

export interface RecordedChange {
  readonly operation: 'write' | 'update' | 'remove';
  readonly typeName: string;
  readonly idProperty: string;
  readonly id: EntryId;
  /** The entry's properties: as written, or as they were when it was taken. */
  readonly properties: Readonly<Properties>;
  /** The properties that an update has done away with. */
  readonly unset: readonly string[];
  /**
   * The properties to which an update has given another value. A row that exists needs only these and `unset`.
   * Where it is missing, as for a write, every property counts as changed.
   */
  readonly changed?: readonly string[] | undefined;
}

/** What has become of an entry's properties. */
export function differenceOf(before: Readonly<Properties>, after: Readonly<Properties>) {
  const differs = (name: string) =>
    !Object.is(before[name], after[name]) && !isDeepStrictEqual(before[name], after[name]);
  return {
    unset: Object.keys(before).filter((name) => after[name] === undefined),
    changed: Object.keys(after).filter((name) => after[name] !== undefined && differs(name)),
  };
}

/** Changes of one table and id property that are all removals or all not, each of another id. */
export interface Run {
  readonly mapping: Mapping;
  readonly changes: readonly RecordedChange[];
}

/** The tables or collections of a database, behind a data source. */
export interface TableStore extends Database {
  /**
   * Called by the initial load for each mapping, for several at once. Yields the entries in batches, and may leave out
   * those of other partitions. Any error fails the load. A ValueError names a value that an entry cannot hold exactly.
   */
  read(mapping: Mapping, load: Load): AsyncIterable<object[]>;
  /**
   * Called by write-behind for each batch, perhaps more than once. The runs are durable, in order, when it resolves.
   * An EntryRejectedError has the batch searched for the change at fault. After any other error it is sent again.
   */
  write(runs: readonly Run[], signal: AbortSignal): Promise<void>;
  /** Called by a roll-over before its first use, and again if that failed. Creates what is missing. */
  coldTable(settings: ColdTableSettings): Promise<ColdTable>;
}

/** An SqlDataSource or a MongoDataSource. */
export abstract class TableClient extends DatabaseClient<TableStore> {
  /** @internal */
  abstract readonly mappings: readonly Mapping[];
  /** @internal How to reach its database, if that is one of SQL. */
  get sqlAccess(): SqlAccess | undefined {
    return undefined;
  }
}

/** Runs `encode`, and blames the change for a value that it refuses. */
export function encoding<T>({ typeName, id }: RecordedChange, encode: () => T): T {
  try {
    return encode();
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    throw new EntryRejectedError(`${labelOf({ type: { name: typeName }, id })} cannot be stored: ${error.explanation}`);
  }
}

/** The properties that hold a change's id. */
export function idPropertiesOf({ id, idProperty }: RecordedChange): string[] {
  return typeof id === 'object' ? idProperty.split(', ') : [idProperty];
}
