export { type EntryStream, type InitialLoadContext, SpaceDataSource } from './data-source.js';
export { type DataIterator, DataIteratorAdapter } from './java/data-iterator.js';
export {
  type DataSyncOperation,
  DataSyncOperationType,
  type IntroduceTypeData,
  type OperationsBatchData,
  type TransactionData,
} from './java/sync-data.js';
export { Mirror, type MirrorOptions } from './mirror/mirror.js';
export { InitialLoadError } from './load/initial-load.js';
export { SpaceInitialLoadQuery } from './load/load-query.js';
export type { LoadReport } from './load/load-report.js';
export type { ColumnOptions, MappingOptions } from './sources/mapping-options.js';
export { MongoDataSource, type MongoDataSourceOptions } from './sources/mongo-data-source.js';
export { PersistentSpace } from './persistent-space.js';
export { SqlDataSource, type SqlDataSourceOptions } from './sources/sql-data-source.js';
export { type DataChange, SpaceSynchronizationEndpoint } from './sync-endpoint.js';
export type { WriteBehindContainer } from './write-behind.js';
export type { PersistentSpaceOptions } from './persistency-options.js';
