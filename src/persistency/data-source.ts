import type { Class } from '../common/decorators.js';
import type { LoadedType } from '../connectors/tables.js';
import type { SpaceTypeOptions } from '../space/entries/types/type-options.js';
import type { DataItems } from './java/data-iterator.js';

export interface InitialLoadContext {
  /** Counted from 1. */
  readonly partitionNumber: number;
  readonly numberOfPartitions: number;
  /** The same two, as `com.gigaspaces.datasource.partition-number` and `….number-of-partitions`. */
  readonly properties: Readonly<Record<string, string>>;
  /** How many rows to ask the database for at a time. */
  readonly fetchSize: number;
  /** Aborts when another query of the load fails, or the space is stopped. */
  readonly signal: AbortSignal;
  describe(type: Class | string): LoadedType;
  /** @internal The class or document type of that name, if the space or this process knows one. */
  typeNamed(name: string): Class | string | undefined;
}

/** Yields entries, one at a time or in arrays. */
export interface EntryStream extends AsyncIterable<object | readonly object[]> {
  /** What it reads, for messages. */
  readonly query?: string;
}

/**
 * Fills a space before it serves. The space drops the entries that route to other partitions. Any object with
 * `initialLoad` or `initialDataLoad` will do: only ported code needs to extend this class.
 */
export abstract class SpaceDataSource {
  /** Where the entries come from, for messages. It must hold no password. */
  declare readonly location?: string;
  /** The types that it gives. By default, those that it has ever given. */
  declare readonly typeNames?: readonly string[];
  initialLoad?(context: InitialLoadContext): EntryStream | EntryStream[] | Promise<EntryStream | EntryStream[]>;
  /** Called if there is no `initialLoad`. */
  initialDataLoad?(context: InitialLoadContext): DataItems<object> | Promise<DataItems<object>>;
  /** Gives types to declare. It is called at each start, before the load. */
  initialMetadataLoad?(): DataItems<SpaceTypeOptions> | Promise<DataItems<SpaceTypeOptions>>;
}
