import { option } from '../../common/declaration.js';
import { MONGO_CONNECTOR_OPTIONS, MongoTypeStore } from '../../persistency/sources/mongo-type-store.js';
import { builtIn } from '../built-in.js';
import { checkMongo } from '../os-archive/mongo-client.js';

const PACKAGE = 'com.gigaspaces.persistency';

export const mongoConnector = builtIn({
  classNames: [`${PACKAGE}.MongoClientConnectorBeanFactory`],
  type: MongoTypeStore,
  options: MONGO_CONNECTOR_OPTIONS,
  aliases: { client: 'config' },
  check: checkMongo,
});

/** The connector is a data source and an endpoint itself. */
export const mongoConnectorRole = builtIn({
  classNames: [`${PACKAGE}.MongoSpaceDataSourceBeanFactory`, `${PACKAGE}.MongoSpaceSynchronizationEndpointBeanFactory`],
  type: MongoTypeStore,
  options: { mongoClientConnector: option.instance(MongoTypeStore, 'a MongoClientConnectorBeanFactory').required() },
  create: ({ mongoClientConnector }: { mongoClientConnector: MongoTypeStore }) => mongoClientConnector,
  lifecycle: {},
});
