import {
  CassandraArchiveOperationHandler,
  type CassandraArchiveOptions,
} from '../../archive/handlers/cassandra-handler.js';
import { cassandraSettings } from '../../connectors/cassandra/options.js';
import { builtIn } from '../built-in.js';
import { knownValue } from '../static-values.js';
import { FLAG, NUMBER, TEXT, unsupported } from '../option-specs.js';
import { HANDLER_LIFECYCLE, HANDLER_OPTIONS, knownOptions } from './handler.js';

const THRIFT_PORT = '9160';

const NATIVE_COLUMNS = unsupported('A table is named after its type, and has a native column for each property.');

export const cassandraHandler = builtIn({
  classNames: [
    'org.openspaces.persistency.cassandra.archive.CassandraArchiveOperationHandler',
    'spaceunit#CassandraArchiveOperationHandler',
  ],
  type: CassandraArchiveOperationHandler,
  options: {
    ...HANDLER_OPTIONS,
    hosts: { type: 'list', required: true },
    port: NUMBER,
    keyspace: { ...TEXT, required: true },
    replication: { type: 'any' },
    localDataCenter: TEXT,
    writeConsistency: TEXT,
    username: TEXT,
    password: TEXT,
    tls: FLAG,
    tlsCaFile: { type: 'path' },
    requestTimeout: NUMBER,
    propertyValueSerializer: NATIVE_COLUMNS,
    flattenedPropertiesFilter: NATIVE_COLUMNS,
    columnFamilyNameConverter: NATIVE_COLUMNS,
  },
  check(options) {
    const known = knownOptions(options);
    if (known) cassandraSettings(known as CassandraArchiveOptions);
  },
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
