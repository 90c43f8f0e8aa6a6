import { mongoSettings } from '../../connectors/mongo/options.js';
import { OptionError, wholeNumber } from '../../common/options.js';
import { readBuiltInBean } from '../beans/built-in-bean.js';
import { builtIn } from '../built-in.js';
import type { ElementParser } from '../namespace.js';
import { NUMBER, TEXT } from '../option-specs.js';
import { knownOptions } from './handler.js';

interface Options {
  /** A host, `host:port` or a connection string. */
  readonly host?: string;
  readonly port?: number;
  readonly writeConcern?: string;
}

function settingsOf({ host = 'localhost', port, writeConcern }: Options) {
  if (typeof host !== 'string') throw new OptionError('host', 'must be a host name or a connection string');
  const isUri = host.includes('://');
  if (isUri && port !== undefined) throw new OptionError('port', 'cannot be given with a connection string');
  const uri = isUri ? host : `mongodb://${host}${port === undefined ? '' : `:${wholeNumber('port', port, 1)}`}`;
  return { uri, concern: mongoSettings({ uri, db: 'any', writeConcern }).writeConcern };
}

/** `com.mongodb.MongoClient` is the driver's own client, which connects on first use. Only this loads the driver. */
export const parseMongoClient: ElementParser = async (bean, context) => {
  const { MongoClient } = await import('mongodb');
  const mongoClient = builtIn({
    classNames: [],
    type: MongoClient,
    options: { host: { ...TEXT, aliases: ['uri'] }, port: NUMBER, writeConcern: TEXT },
    constructorArgs: ['host', 'port'],
    check: (options) => void settingsOf(knownOptions(options) ?? {}),
    create(options: Options) {
      const { uri, concern } = settingsOf(options);
      return new MongoClient(uri, options.writeConcern === undefined ? {} : { writeConcern: concern as never });
    },
    lifecycle: { destroy: (client) => client.close() },
  });
  return readBuiltInBean(bean, mongoClient, context);
};
