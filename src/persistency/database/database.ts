import type { InitialLoadContext } from '../data-source.js';
import type { DataChange } from '../sync-endpoint.js';
import type { Mapping } from './mapping.js';

/** Changes of one table and id property that are all removals or all not, each of another id. */
export interface Run {
  readonly mapping: Mapping;
  readonly changes: readonly DataChange[];
}

/** What is particular to one kind of database. It connects when it is first used, and again after a failure. */
export interface Database {
  /** The mapping's entries, in batches. It may leave out those of other partitions. */
  read(mapping: Mapping, context: InitialLoadContext, noteQuery: (text: string) => void): AsyncIterable<object[]>;
  write(runs: readonly Run[], signal: AbortSignal): Promise<void>;
  /** The fault of `events/faults.ts` that an error of the driver amounts to. */
  explain(error: unknown): Error;
  close(): Promise<void>;
}
