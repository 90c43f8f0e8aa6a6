import {
  CASSANDRA_ARCHIVE_OPTIONS,
  CassandraArchiveOperationHandler,
  type CassandraArchiveOptions,
} from '../../archive/handlers/cassandra-handler.js';
import { MONGO_ARCHIVE_OPTIONS, MongoArchiveOperationHandler } from '../../archive/handlers/mongo-handler.js';
import { SQL_ARCHIVE_OPTIONS, SqlArchiveOperationHandler } from '../../archive/handlers/sql-handler.js';
import {
  archiveFile,
  SQLITE_ARCHIVE_OPTIONS,
  SqliteArchiveOperationHandler,
  type SqliteArchiveOptions,
} from '../../archive/handlers/sqlite-handler.js';
import { option } from '../../common/declaration.js';
import { cassandraSettings } from '../../connectors/cassandra/options.js';
import { SqlDataSource } from '../../persistency/sources/sql-data-source.js';
import { type BuiltInOptions, optionsOf } from '../built-in-options.js';
import { builtIn, unsupported } from '../built-in.js';
import { beanIn, knownOptions } from '../static-values.js';
import { checkMongo, mongoLocation } from './mongo-client.js';

const THRIFT_PORT = '9160';

const NATIVE_COLUMNS = unsupported('A table is named after its type, and has a native column for each property.');

function cassandraLocation(options: BuiltInOptions): string | undefined {
  const known = knownOptions<CassandraArchiveOptions>(options);
  return known && cassandraSettings(known).location;
}

export const cassandraHandler = builtIn({
  classNames: [
    'org.openspaces.persistency.cassandra.archive.CassandraArchiveOperationHandler',
    'spaceunit#CassandraArchiveOperationHandler',
  ],
  type: CassandraArchiveOperationHandler,
  options: CASSANDRA_ARCHIVE_OPTIONS,
  unimplemented: {
    propertyValueSerializer: NATIVE_COLUMNS,
    flattenedPropertiesFilter: NATIVE_COLUMNS,
    columnFamilyNameConverter: NATIVE_COLUMNS,
  },
  check: cassandraLocation,
  location: cassandraLocation,
  checkWiring(options) {
    for (const option of ['hosts', 'port']) {
      const given = options.given(option);
      const values = [options.known(option)].flat();
      if (!given || !values.some((value) => String(value).split(':').at(-1) === THRIFT_PORT)) continue;
      options.context.diagnostics.warning(
        given.location,
        `${THRIFT_PORT} is the port of Cassandra's old Thrift protocol, which this handler does not speak`,
        'The native protocol is usually on 9042.',
      );
    }
  },
});

export const mongoHandler = builtIn({
  classNames: [
    'com.gigaspaces.persistency.archive.MongoArchiveOperationHandler',
    'spaceunit#MongoArchiveOperationHandler',
  ],
  type: MongoArchiveOperationHandler,
  options: MONGO_ARCHIVE_OPTIONS,
  aliases: { configRef: 'config' },
  check: checkMongo,
  location: mongoLocation,
});

function sqliteLocation(options: BuiltInOptions): string | undefined {
  const known = knownOptions<SqliteArchiveOptions>(options);
  return known && archiveFile(known.file);
}

export const sqliteHandler = builtIn({
  classNames: ['spaceunit#SqliteArchiveOperationHandler'],
  type: SqliteArchiveOperationHandler,
  options: SQLITE_ARCHIVE_OPTIONS,
  check: sqliteLocation,
  location: sqliteLocation,
});

export const sqlHandler = builtIn({
  classNames: ['spaceunit#SqlArchiveOperationHandler'],
  type: SqlArchiveOperationHandler,
  options: { ...SQL_ARCHIVE_OPTIONS, dataSource: option.instance(SqlDataSource, 'an SQL data source').required() },
  location(options) {
    const source = optionsOf(beanIn(options, 'dataSource'));
    return source?.builtIn.location?.(source);
  },
});
