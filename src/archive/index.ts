export type { ArchiveContext, ArchiveOperationHandler } from './handler.js';
export { CassandraArchiveOperationHandlerConfigurer } from './cassandra/cassandra-configurer.js';
export { CassandraArchiveOperationHandler } from './cassandra/cassandra-handler.js';
export type { CassandraArchiveOptions, CassandraConsistency } from './cassandra/cassandra-options.js';
export { MongoArchiveOperationHandlerConfigurer } from './mongo/mongo-configurer.js';
export { MongoArchiveOperationHandler } from './mongo/mongo-handler.js';
export type { MongoArchiveOptions, MongoWriteConcern } from './mongo/mongo-options.js';
export { SqliteArchiveOperationHandlerConfigurer } from './sqlite/sqlite-configurer.js';
export { SqliteArchiveOperationHandler, type SqliteArchiveOptions } from './sqlite/sqlite-handler.js';
