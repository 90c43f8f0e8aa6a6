import {
  CASSANDRA_ARCHIVE_OPTIONS,
  CassandraArchiveOperationHandler,
  type CassandraArchiveOptions,
} from '../../archive/handlers/cassandra-handler.js';
import { cassandraSettings } from '../../connectors/cassandra/options.js';
import type { BuiltInOptions } from '../built-in-options.js';
import { builtIn } from '../built-in.js';
import { knownOptions, knownValue } from '../static-values.js';
import { unsupported } from '../unimplemented.js';
import { HANDLER_LIFECYCLE } from './handler.js';

const THRIFT_PORT = '9160';

const NATIVE_COLUMNS = unsupported('A table is named after its type, and has a native column for each property.');

function location(options: BuiltInOptions): string | undefined {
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
  check: location,
  location,
  checkWiring(options) {
    for (const option of ['hosts', 'port']) {
      const given = options.given(option);
      const values = [knownValue(given?.value)].flat();
      if (!given || !values.some((value) => String(value).split(':').at(-1) === THRIFT_PORT)) continue;
      options.context.diagnostics.warning(
        given.location,
        `${THRIFT_PORT} is the port of Cassandra's old Thrift protocol, which this handler does not speak`,
        'The native protocol is usually on 9042.',
      );
    }
  },
  lifecycle: HANDLER_LIFECYCLE,
});
