import { inspect } from 'node:util';
import { checkOptionNames, OptionError, wholeNumber } from '../common/options.js';
import type { SpaceDataSource } from './data-source.js';
import type { LoadFilter } from '../space/api/load-filter.js';
import type { SpaceSynchronizationEndpoint } from './sync-endpoint.js';
import { WRITE_BEHIND_OPTIONS, type WriteBehindOptions } from './write-behind.js';

export interface PersistencyOptions {
  /** Fills the space before it serves. */
  readonly dataSource?: SpaceDataSource;
  /** Rows asked for, and written, at a time. Default 1000. */
  readonly fetchSize?: number;
  /** Queries that run at once. Default 4. */
  readonly loadConcurrency?: number;
  /** Objects that have methods marked `@SpaceInitialLoadQuery`. */
  readonly loadQueries?: readonly object[];
  /** @internal */
  readonly loadFilters?: readonly LoadFilter[];
  /** Is given each committed change. */
  readonly syncEndpoint?: SpaceSynchronizationEndpoint;
  /** With `read-only`, the endpoint is given nothing. Default `read-write`. */
  readonly usage?: 'read-write' | 'read-only';
  readonly writeBehind?: WriteBehindOptions;
}

export const PERSISTENCY_OPTION_NAMES: readonly (keyof PersistencyOptions)[] = [
  'dataSource',
  'fetchSize',
  'loadConcurrency',
  'loadQueries',
  'loadFilters',
  'syncEndpoint',
  'usage',
  'writeBehind',
];

export function persistencySettings(options: PersistencyOptions) {
  const { dataSource, syncEndpoint, usage = 'read-write' } = options;
  if (dataSource && typeof dataSource.initialLoad !== 'function') {
    throw new OptionError('dataSource', 'must have the method initialLoad()');
  }
  if (syncEndpoint && typeof syncEndpoint.synchronize !== 'function') {
    throw new OptionError('syncEndpoint', 'must have the method synchronize()');
  }
  if (!['read-write', 'read-only'].includes(usage)) {
    throw new OptionError('usage', `must be read-write or read-only, not ${inspect(usage)}`);
  }
  return {
    tuning: checkOptionNames(options.writeBehind ?? {}, WRITE_BEHIND_OPTIONS),
    source: dataSource,
    endpoint: usage === 'read-only' ? undefined : syncEndpoint,
    fetchSize: wholeNumber('fetchSize', options.fetchSize ?? 1000, 1),
    concurrency: wholeNumber('loadConcurrency', options.loadConcurrency ?? 4, 1),
    queryProviders: options.loadQueries ?? [],
    filters: new Map((options.loadFilters ?? []).map((filter) => [filter.name, filter])),
  };
}
