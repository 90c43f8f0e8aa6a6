import { option, type OptionsOf, readOptions } from '../common/declaration.js';
import { EMBEDDED_SPACE_OPTIONS } from '../space/api/embedded-space.js';
import type { SpaceDataSource } from './data-source.js';
import type { LoadFilter } from '../space/api/load-filter.js';
import type { UnitClaim } from '../space/stores/valkey/unit-identity.js';
import type { SpaceSynchronizationEndpoint } from './sync-endpoint.js';
import { WRITE_BEHIND_OPTIONS, type WriteBehindOptions } from './write-behind.js';

export const PERSISTENCY_OPTIONS = {
  /** Fills the space before it serves. */
  dataSource: option.implementing<SpaceDataSource>('a data source', 'initialLoad'),
  /** How many rows the initial load asks for, and writes, at a time. */
  fetchSize: option.integer({ min: 1 }).default(1000),
  /** How many queries of the initial load run at once. */
  loadConcurrency: option.integer({ min: 1 }).default(4),
  /** Objects that have methods marked `@SpaceInitialLoadQuery`. */
  loadQueries: option.list<object>().default([]).suppliedByUnit(),
  /** Is given each committed change. */
  syncEndpoint: option.implementing<SpaceSynchronizationEndpoint>('a synchronization endpoint', 'synchronize'),
  /** With `read-only`, the endpoint is given nothing. */
  usage: option.choice('read-write', 'read-only').default('read-write'),
  /** Tunes how changes reach the endpoint. */
  writeBehind: option.record<WriteBehindOptions>().default({}).suppliedByUnit(),
};

export const PERSISTENT_SPACE_OPTIONS = { ...EMBEDDED_SPACE_OPTIONS, ...PERSISTENCY_OPTIONS };

export interface PersistentSpaceOptions extends OptionsOf<
  typeof PERSISTENT_SPACE_OPTIONS & typeof EMBEDDED_SPACE_OPTIONS
> {
  /** @internal */
  readonly loadFilters?: readonly LoadFilter[];
  /** @internal */
  readonly unit?: UnitClaim;
}

export function persistencySettings(given: PersistentSpaceOptions) {
  const options = readOptions(PERSISTENT_SPACE_OPTIONS, given, ['loadFilters', 'unit']);
  return {
    tuning: readOptions(WRITE_BEHIND_OPTIONS, options.writeBehind),
    source: options.dataSource,
    endpoint: options.usage === 'read-only' ? undefined : options.syncEndpoint,
    fetchSize: options.fetchSize,
    concurrency: options.loadConcurrency,
    queryProviders: options.loadQueries,
    filters: new Map((given.loadFilters ?? []).map((filter) => [filter.name, filter])),
  };
}
