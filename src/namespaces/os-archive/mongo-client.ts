import { option, type OptionsOf } from '../../common/declaration.js';
import { type MongoOptions, mongoSettings } from '../../connectors/mongo/options.js';
import { OptionError } from '../../common/options.js';
import { readBuiltInBean } from '../beans/built-in-bean.js';
import { type BuiltInOptions, optionsOf } from '../built-in-options.js';
import { builtIn } from '../built-in.js';
import type { ElementParser } from '../namespace.js';
import { beanIn, knownOptions } from '../static-values.js';

const CLIENT_OPTIONS = {
  /** A host, `host:port` or a connection string. */
  host: option.text(),
  port: option.integer({ min: 1 }),
  writeConcern: option.text(),
};

type Options = OptionsOf<typeof CLIENT_OPTIONS>;

function settingsOf({ host = 'localhost', port, writeConcern }: Options) {
  if (typeof host !== 'string') throw new OptionError('host', 'must be a host name or a connection string');
  const isUri = host.includes('://');
  if (isUri && port !== undefined) throw new OptionError('port', 'cannot be given with a connection string');
  const uri = isUri ? host : `mongodb://${host}${port === undefined ? '' : `:${port}`}`;
  return { uri, concern: mongoSettings({ uri, db: 'any', writeConcern }).writeConcern };
}

/** `com.mongodb.MongoClient` is the driver's own client, which connects on first use. Only this loads the driver. */
export const parseMongoClient: ElementParser = async (bean, context) => {
  const { MongoClient } = await import('../../connectors/mongo/connection.js');
  const mongoClient = builtIn({
    classNames: [],
    type: MongoClient,
    options: CLIENT_OPTIONS,
    aliases: { uri: 'host' },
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

/** Checks the options of a handler or a data source of MongoDB. */
export function checkMongo(options: BuiltInOptions): void {
  const client = options.given('config');
  if (client && options.given('uri')) throw new OptionError('uri', `cannot be given together with ${client.label}`);
  const known = knownOptions<MongoOptions>(options);
  // The client does not exist yet, and any address will do to judge the rest.
  if (known) mongoSettings(client ? { ...known, uri: 'mongodb://client' } : known);
}

export function mongoLocation(options: BuiltInOptions): string | undefined {
  const client = optionsOf(beanIn(options, 'config'));
  const [known, ofClient] = [knownOptions<MongoOptions>(options), client && knownOptions<Options>(client)];
  const uri = known?.uri ?? (ofClient && settingsOf(ofClient).uri);
  return known && uri && mongoSettings({ ...known, uri }).location;
}
