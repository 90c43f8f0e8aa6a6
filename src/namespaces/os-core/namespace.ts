import { attributeOf, NAMESPACES } from '../../config/element.js';
import { builtInElement } from '../built-in-element.js';
import type { ElementParser, Namespace } from '../namespace.js';
import { switchOn } from '../switches.js';
import { applyCoreDecorators, GIGA_SPACE_CONTEXT, MODE_CALLBACKS } from './apply-decorators.js';
import { mongoDataSource, parseMongoDataSource, parseSqlDataSource, sqlDataSource } from './data-sources.js';
import { gigaSpace, parseGigaSpace } from './giga-space.js';
import { spaceDocument } from './space-document.js';
import { parseSpaceProxy, spaceProxy } from './space-proxy.js';
import { parseSpaceType } from './space-type.js';
import { namedSpace, parseSpace, space } from './space.js';
import { parseSqlQuery, sqlQuery } from './sql-query.js';
import { taskGrid } from './task-grid.js';
import { transactionManager } from './transaction-manager.js';

const unsupportedClass: ElementParser = (bean, context) =>
  context.unsupported(bean.location, attributeOf(bean, 'class')?.value ?? '');

export const coreNamespace: Namespace = {
  uri: NAMESPACES['os-core'],
  builtIns: [
    space,
    namedSpace,
    spaceProxy,
    gigaSpace,
    transactionManager,
    sqlQuery,
    spaceDocument,
    sqlDataSource,
    mongoDataSource,
    taskGrid,
  ],
  elements: {
    'embedded-space': parseSpace,
    space: parseSpace,
    'space-proxy': parseSpaceProxy,
    'space-type': parseSpaceType,
    'giga-space': parseGigaSpace,
    'distributed-tx-manager': builtInElement(transactionManager),
    'local-tx-manager': builtInElement(transactionManager),
    'sql-query': parseSqlQuery,
    'sql-data-source': parseSqlDataSource,
    'mongo-data-source': parseMongoDataSource,
    'task-grid': builtInElement(taskGrid),
    'giga-space-context': switchOn(GIGA_SPACE_CONTEXT),
    // Injection closes cycles by itself, so none needs to be late.
    'giga-space-late-context': switchOn(GIGA_SPACE_CONTEXT),
    'annotation-support': switchOn(MODE_CALLBACKS),
  },
  beanClasses: {
    'org.openspaces.core.context.GigaSpaceContextBeanPostProcessor': switchOn(GIGA_SPACE_CONTEXT),
    'org.openspaces.core.context.GigaSpaceLateContextBeanPostProcessor': switchOn(GIGA_SPACE_CONTEXT),
    'org.openspaces.core.space.cache.LocalCacheSpaceFactoryBean': unsupportedClass,
    'org.openspaces.core.space.cache.LocalViewSpaceFactoryBean': unsupportedClass,
    'org.openspaces.core.transaction.manager.LookupJiniTransactionManager': unsupportedClass,
    'org.springframework.transaction.jta.JtaTransactionManager': unsupportedClass,
  },
  prepare: (context) => context.eachBean((definition, type) => applyCoreDecorators(definition, type, context)),
};
