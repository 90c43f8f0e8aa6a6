import { option } from '../../common/declaration.js';
import { NAMESPACES } from '../../config/element.js';
import type { Properties } from '../../query/syntax.js';
import { SpaceDocument } from '../../space/entries/space-document.js';
import { builtIn } from '../built-in.js';
import type { Namespace } from '../namespace.js';
import { switchOn } from '../switches.js';
import { applyCoreDecorators, GIGA_SPACE_CONTEXT, MODE_CALLBACKS } from './apply-decorators.js';
import { mongoDataSource, sqlDataSource } from './data-sources.js';
import { gigaSpace } from './giga-space.js';
import { parseLocalCache } from './local-cache.js';
import { mirror } from './mirror.js';
import { mongoConnector, mongoConnectorRole } from './mongo-factories.js';
import { spaceProxy } from './space-proxy.js';
import { parseSpaceType } from './space-type.js';
import { namedSpace, space } from './space.js';
import { sqlQuery } from './sql-query.js';
import { taskGrid } from './task-grid.js';
import { transactionManager } from './transaction-manager.js';

const spaceDocument = builtIn({
  classNames: ['com.gigaspaces.document.SpaceDocument'],
  type: SpaceDocument,
  options: { typeName: option.text().required(), properties: option.record() },
  constructorArgs: ['typeName', 'properties'],
  create: ({ typeName, properties }: { typeName: string; properties?: Properties }) =>
    new SpaceDocument(typeName, { ...properties }),
});

export const coreNamespace: Namespace = {
  uri: NAMESPACES['os-core'],
  builtIns: [namedSpace, spaceDocument, mongoConnector, mongoConnectorRole],
  elements: {
    'embedded-space': space,
    space,
    'space-proxy': spaceProxy,
    mirror,
    'local-cache': parseLocalCache,
    'space-type': parseSpaceType,
    'giga-space': gigaSpace,
    'distributed-tx-manager': transactionManager,
    'local-tx-manager': transactionManager,
    'sql-query': sqlQuery,
    'sql-data-source': sqlDataSource,
    'mongo-data-source': mongoDataSource,
    'task-grid': taskGrid,
    'giga-space-context': switchOn(GIGA_SPACE_CONTEXT),
    // Injection closes cycles by itself, so none needs to be late.
    'giga-space-late-context': switchOn(GIGA_SPACE_CONTEXT),
    'annotation-support': switchOn(MODE_CALLBACKS),
  },
  beanClasses: {
    'org.openspaces.core.context.GigaSpaceContextBeanPostProcessor': switchOn(GIGA_SPACE_CONTEXT),
    'org.openspaces.core.context.GigaSpaceLateContextBeanPostProcessor': switchOn(GIGA_SPACE_CONTEXT),
  },
  prepare: (context) => context.eachBean((definition, type) => applyCoreDecorators(definition, type, context)),
};
