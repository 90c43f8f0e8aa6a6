import { unescape } from 'node:querystring';
import { inspect } from 'node:util';
import type { MongoClient } from 'mongodb';
import { option, type OptionsOf, pickOptions, readOptions } from '../../common/declaration.js';
import { checkOptionNames, OptionError, text } from '../../common/options.js';
import { LONGEST_TIMER } from '../../common/timer.js';
import { checkLogin } from '../shared/login.js';

export interface MongoWriteConcern {
  /** How many servers must confirm a write: a number, `majority` or the name of a tag set. */
  w?: number | string;
  journal?: boolean;
}

export const MONGO_OPTIONS = {
  /** A `mongodb://` or `mongodb+srv://` connection string. Give this or a client. */
  uri: option.text(),
  /** A MongoClient of your own, which spaceunit does not close. */
  config: option.implementing<MongoClient>('a MongoClient', 'db'),
  /** The database. By default, the one that the connection string names. */
  db: option.text(),
  /**
   * How many servers must confirm a write: a number, `majority` or a tag set. What is left out comes from the client,
   * or else is `majority` with the journal.
   */
  writeConcern: option.any<MongoWriteConcern | number | string>(),
  /** How many milliseconds to wait for the server, on each request. */
  requestTimeout: option.milliseconds({ min: 1 }).default(10_000),
};

export type MongoOptions = OptionsOf<typeof MONGO_OPTIONS>;

export interface MongoSettings {
  readonly client: MongoClient | string;
  readonly db: string;
  readonly writeConcern: MongoWriteConcern;
  readonly requestTimeout: number;
  readonly location: string;
}

const URI = /^(mongodb(?:\+srv)?:\/\/)(?:[^/?@]*@)?([^/?@]+)(?:\/([^?@]*))?(?:\?([^@]*))?$/;

/** The constants of the Java driver's WriteConcern. */
const NAMED_CONCERNS = new Map<string, MongoWriteConcern>([
  ['UNACKNOWLEDGED', { w: 0 }],
  ['ACKNOWLEDGED', { w: 1 }],
  ['JOURNALED', { w: 1, journal: true }],
  ['MAJORITY', { w: 'majority' }],
  ['W1', { w: 1 }],
  ['W2', { w: 2 }],
  ['W3', { w: 3 }],
]);

export function mongoSettings(given: MongoOptions): MongoSettings {
  const options = readOptions(MONGO_OPTIONS, pickOptions(MONGO_OPTIONS, given));
  const { client, servers, defaultDb, unacknowledged } = options.config
    ? fromClient(options.config, options.uri)
    : fromUri(options.uri);
  const db = text('db', options.db ?? defaultDb);
  if (/[/\\. "$\0]/.test(db) || Buffer.byteLength(db) > 63) {
    throw new OptionError('db', `must be at most 63 bytes, with no space and none of / \\ . " $, not ${inspect(db)}`);
  }
  const writeConcern = writeConcernOf(options.writeConcern ?? {});
  if (writeConcern.w === 0 || (writeConcern.w === undefined && unacknowledged)) {
    throw new OptionError('writeConcern', 'must not be w=0: entries would leave the space before MongoDB has them');
  }
  return {
    client,
    db,
    writeConcern,
    requestTimeout: Math.min(options.requestTimeout, LONGEST_TIMER),
    location: `${servers}/${db}`,
  };
}

interface Source {
  readonly client: MongoClient | string;
  readonly servers: string;
  readonly defaultDb?: string;
  readonly unacknowledged: boolean;
}

function fromUri(uri: string | undefined): Source {
  if (!uri) throw new OptionError('uri', 'is required, unless config gives a MongoClient');
  checkLogin('uri', uri, /[@:/?#[\]]/);
  const [, scheme, hosts, db, query] = URI.exec(uri) ?? [];
  if (!hosts)
    throw new OptionError(
      'uri',
      'must look like mongodb://host:27017/db, with user:password@ before the host for a login',
    );
  const unacknowledged = new URLSearchParams(query).get('w') === '0';
  return { client: uri, servers: `${scheme}${hosts}`, defaultDb: db && unescape(db), unacknowledged };
}

function fromClient(config: MongoClient, uri: string | undefined): Source {
  if (uri) throw new OptionError('uri', 'cannot be given together with config');
  const { srvHost, hosts } = config.options;
  const servers = srvHost ? `mongodb+srv://${srvHost}` : `mongodb://${hosts.join(',')}`;
  return { client: config, servers, unacknowledged: config.writeConcern?.w === 0 };
}

function writeConcernOf(given: MongoWriteConcern | number | string): MongoWriteConcern {
  const { w, journal } =
    typeof given === 'object'
      ? checkOptionNames(given, ['w', 'journal'])
      : (NAMED_CONCERNS.get(String(given)) ?? { w: given });
  if (w === undefined) return { journal };
  if (/^\d+$/.test(String(w))) return { w: Number(w), journal };
  if (typeof w === 'string' && /^[a-z]/i.test(w)) return { w, journal };
  throw new OptionError('writeConcern', `must be a number of servers, "majority" or a tag set, not ${inspect(w)}`);
}
