import { archiveClasses } from '../../archive/archive-decorator.js';
import { NAMESPACES } from '../../config/element.js';
import { builtInElement } from '../built-in-element.js';
import type { Namespace } from '../namespace.js';
import { containerDecorators } from '../os-events/decorated-container.js';
import { switchOn } from '../switches.js';
import { archiveContainer, parseArchiveContainer } from './archive-container.js';
import { cassandraHandler } from './cassandra-handler.js';
import { checkOverlap } from './check-overlap.js';
import { dateRollover, parseDateRollover } from './date-rollover.js';
import { parseMongoClient } from './mongo-client.js';
import { mongoHandler } from './mongo-handler.js';
import { sqliteHandler } from './sqlite-handler.js';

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
  builtIns: [archiveContainer, cassandraHandler, mongoHandler, sqliteHandler, dateRollover],
  elements: {
    'archive-container': parseArchiveContainer,
    'cassandra-archive-handler': builtInElement(cassandraHandler),
    'mongo-archive-handler': builtInElement(mongoHandler),
    'sqlite-archive-handler': builtInElement(sqliteHandler),
    'date-rollover': parseDateRollover,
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
  elements: { 'cassandra-archive-handler': builtInElement(cassandraHandler) },
};
