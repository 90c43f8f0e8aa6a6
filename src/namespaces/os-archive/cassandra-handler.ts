import { CassandraArchiveOperationHandler } from '../../archive/cassandra/cassandra-handler.js';
import { cassandraSettings, type CassandraArchiveOptions } from '../../archive/cassandra/cassandra-options.js';
import { builtIn } from '../built-in.js';
import { FLAG, NUMBER, TEXT, unsupported } from '../option-specs.js';
import { HANDLER_LIFECYCLE, HANDLER_OPTIONS, knownOptions } from './handler.js';

const THRIFT_PORT = 9160;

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
    if (!known) return;
    const { port, hosts } = cassandraSettings(known as CassandraArchiveOptions);
    const inHosts = hosts.some((host) => host.endsWith(`:${THRIFT_PORT}`));
    if (port !== THRIFT_PORT && !inHosts) return;
    options.context.diagnostics.warning(
      (options.given(inHosts ? 'hosts' : 'port') ?? options).location,
      `${THRIFT_PORT} is the port of Cassandra's old Thrift protocol, which this handler does not speak`,
      'The native protocol is usually on 9042.',
    );
  },
  lifecycle: HANDLER_LIFECYCLE,
});
