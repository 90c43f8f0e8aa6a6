import {
  ARCHIVE_CONTAINER_OPTIONS,
  type ArchiveContainerOptions,
  ArchivePollingContainer,
} from '../../archive/archive-container.js';
import { archiveClasses } from '../../archive/archive-decorator.js';
import { NAMESPACES } from '../../config/element.js';
import type { Namespace } from '../namespace.js';
import { containerBuiltIn, THREAD_TUNING } from '../os-events/container.js';
import { containerDecorators } from '../os-events/decorated-container.js';
import { switchOn } from '../switches.js';
import { checkOverlap } from './check-overlap.js';
import { dateRollover } from './date-rollover.js';
import { cassandraHandler, mongoHandler, sqlHandler, sqliteHandler } from './handlers.js';
import { parseMongoClient } from './mongo-client.js';
import { parquetHandler } from './parquet-handler.js';

const archiveContainer = containerBuiltIn({
  classNames: ['org.openspaces.archive.ArchivePollingContainer'],
  defaultName: 'archive-container',
  type: ArchivePollingContainer,
  options: ARCHIVE_CONTAINER_OPTIONS,
  unimplemented: THREAD_TUNING,
  autowired: ['archiveHandler'],
  create: (options: ArchiveContainerOptions) => new ArchivePollingContainer(options),
});

const feature = 'os-archive:annotation-support';

const decorators = containerDecorators({
  name: 'Archive',
  feature,
  container: archiveContainer,
  role: 'template',
  marks: archiveClasses,
});

export const archiveNamespace: Namespace = {
  uri: NAMESPACES['os-archive'],
  elements: {
    'archive-container': archiveContainer,
    'cassandra-archive-handler': cassandraHandler,
    'mongo-archive-handler': mongoHandler,
    'parquet-archive-handler': parquetHandler,
    'sql-archive-handler': sqlHandler,
    'sqlite-archive-handler': sqliteHandler,
    'date-rollover': dateRollover,
    'annotation-support': switchOn(feature),
  },
  beanClasses: { 'com.mongodb.MongoClient': parseMongoClient },
  stereotypes: decorators.stereotypes,
  prepare(context) {
    decorators.prepare?.(context);
    context.beforeLinking(() => checkOverlap(context));
  },
};

/** The second home of the Cassandra handler. */
export const archiveCassandraNamespace: Namespace = {
  uri: NAMESPACES['archive-cassandra'],
  elements: { 'cassandra-archive-handler': cassandraHandler },
};
