import { unescape } from 'node:querystring';
import { inspect } from 'node:util';
import type { MongoClient } from 'mongodb';
import { checkOptionNames, OptionError } from '../../common/options.js';
import { requestTimeout, text } from '../shared/options.js';

export interface MongoWriteConcern {
  /** How many servers must confirm a write: a number, `majority` or the name of a tag set. */
  w?: number | string;
  journal?: boolean;
}

export interface MongoOptions {
  /** A `mongodb://` or `mongodb+srv://` connection string. Give this or `config`. */
  uri?: string;
  /** A client of your own, which the handler does not close. */
  config?: MongoClient;
  /** The database. Default: the one that `uri` names. */
  db?: string;
  /** A number or text stands for `w`. What is left out comes from the client, or else is `majority` with the journal. */
  writeConcern?: MongoWriteConcern | number | string;
  /** Milliseconds to wait for the server, on each request. Default 10000. */
  requestTimeout?: number;
}

export interface MongoSettings {
  readonly client: MongoClient | string;
  readonly db: string;
  readonly writeConcern: MongoWriteConcern;
  readonly requestTimeout: number;
  readonly location: string;
}

// Stricter than the driver about "@", so that no piece of a password is ever taken for a host and shown.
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

export function mongoSettings(options: MongoOptions): MongoSettings {
  const { client, servers, defaultDb, unacknowledged } = options.config ? fromClient(options) : fromUri(options.uri);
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
    requestTimeout: requestTimeout(options.requestTimeout),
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
  const [, scheme, hosts, db, query] = URI.exec(text('uri', uri)) ?? [];
  if (!hosts) {
    throw new OptionError(
      'uri',
      'must look like mongodb://user:password@host:27017/db, with any of @ : / ? in a name or password percent-encoded',
    );
  }
  const unacknowledged = new URLSearchParams(query).get('w') === '0';
  return { client: uri, servers: `${scheme}${hosts}`, defaultDb: db && unescape(db), unacknowledged };
}

function fromClient({ config, uri }: MongoOptions): Source {
  if (uri) throw new OptionError('uri', 'cannot be given together with config');
  if (typeof config?.db !== 'function') throw new OptionError('config', 'must be a MongoClient');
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
