export { ArchivePollingContainerConfigurer } from './archive-container-configurer.js';
export { ArchivePollingContainer, type ArchiveContainerOptions, type ArchiveStats } from './archive-container.js';
export { Archive, type ArchiveOptions } from './archive-decorator.js';
export type { Batching } from '../events/loop/loop-settings.js';
export type { ArchiveContext, ArchiveHandlers, ArchiveOperationHandler } from './handler.js';
export {
  CassandraArchiveOperationHandler,
  CassandraArchiveOperationHandlerConfigurer,
  type CassandraArchiveOptions,
} from './handlers/cassandra-handler.js';
export type { CassandraConsistency } from '../connectors/cassandra/options.js';
export {
  MongoArchiveOperationHandler,
  MongoArchiveOperationHandlerConfigurer,
  type MongoArchiveOptions,
} from './handlers/mongo-handler.js';
export type { MongoWriteConcern } from '../connectors/mongo/options.js';
export {
  ParquetArchiveOperationHandler,
  ParquetArchiveOperationHandlerConfigurer,
  type ParquetArchiveOptions,
} from './handlers/parquet-handler.js';
export {
  SqlArchiveOperationHandler,
  SqlArchiveOperationHandlerConfigurer,
  type SqlArchiveOptions,
} from './handlers/sql-handler.js';
export {
  SqliteArchiveOperationHandler,
  SqliteArchiveOperationHandlerConfigurer,
  type SqliteArchiveOptions,
} from './handlers/sqlite-handler.js';
