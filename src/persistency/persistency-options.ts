import { option, type OptionsOf, readOptions } from '../common/declaration.js';
import type { Scope } from '../common/directory.js';
import { OptionError } from '../common/options.js';
import { EMBEDDED_SPACE_OPTIONS } from '../space/api/embedded-space.js';
import type { SpaceDataSource } from './data-source.js';
import type { LoadFilter } from '../space/api/load-filter.js';
import type { UnitClaim } from '../space/stores/valkey/unit-identity.js';
import { SYNC_ENDPOINT } from './sync-endpoint.js';
import { WRITE_BEHIND_OPTIONS, type WriteBehindOptions } from './write-behind.js';

export const TWO_ENDPOINTS = 'cannot be combined with an endpoint that the space writes to: give that to the mirror';

export const PERSISTENCY_OPTIONS = {
  /** Fills the space before it serves. */
  dataSource: option.implementing<SpaceDataSource>('a data source', 'initialLoad').orWith('initialDataLoad'),
  /** How many rows the initial load asks for, and writes, at a time. */
  fetchSize: option.integer({ min: 1 }).default(1000),
  /** How many queries of the initial load run at once. */
  loadConcurrency: option.integer({ min: 1 }).default(4),
  /** Objects that have methods marked `@SpaceInitialLoadQuery`. */
  loadQueries: option.list<object>().default([]).suppliedByUnit(),
  /** Is given each committed change. */
  syncEndpoint: SYNC_ENDPOINT,
  /** Gives each committed change to the endpoint of a mirror. */
  mirror: option.flag().default(false),
  /** The name of that mirror. */
  mirrorName: option.text().suppliedByUnit(),
  /** With `read-only`, the space's own endpoint is given nothing. */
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
  /** @internal Where in this process to look for its mirror. */
  readonly mirrorScopeOf?: (address: string) => Scope | undefined;
}

export function persistencySettings(given: PersistentSpaceOptions) {
  const options = readOptions(PERSISTENT_SPACE_OPTIONS, given, [
    'loadFilters',
    'unit',
    'mirrorScopeOf',
    'evictsAtOnce',
  ]);
  const endpoint = options.usage === 'read-only' ? undefined : options.syncEndpoint;
  if (options.mirror && endpoint) throw new OptionError('mirror', TWO_ENDPOINTS);
  return {
    tuning: readOptions(WRITE_BEHIND_OPTIONS, options.writeBehind),
    source: options.dataSource,
    endpoint,
    mirror: options.mirror && { mirrorName: options.mirrorName, grid: options.grid, scopeOf: given.mirrorScopeOf },
    fetchSize: options.fetchSize,
    concurrency: options.loadConcurrency,
    queryProviders: options.loadQueries,
    filters: new Map((given.loadFilters ?? []).map((filter) => [filter.name, filter])),
  };
}
