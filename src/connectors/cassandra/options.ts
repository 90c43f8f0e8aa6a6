import { resolve } from 'node:path';
import { inspect } from 'node:util';
import { OptionError, required, wholeNumber } from '../../common/options.js';
import { requestTimeout, text } from '../shared/options.js';

/** Each level that a write may ask for, with the driver's name for it. */
const CONSISTENCIES = {
  ANY: 'any',
  ONE: 'one',
  TWO: 'two',
  THREE: 'three',
  QUORUM: 'quorum',
  ALL: 'all',
  LOCAL_ONE: 'localOne',
  LOCAL_QUORUM: 'localQuorum',
  EACH_QUORUM: 'eachQuorum',
} as const;

export type CassandraConsistency = keyof typeof CONSISTENCIES;

export interface CassandraOptions {
  /** Contact points, as a list or separated by commas. Each may have its own `:port`. */
  hosts: string | readonly string[];
  /** Default 9042. */
  port?: number;
  keyspace: string;
  /** Default: the data centre of the first contact point that answers. */
  localDataCenter?: string;
  /** Default `QUORUM`. */
  writeConsistency?: CassandraConsistency;
  username?: string;
  password?: string;
  /** Encrypts connections and checks the server's certificate. Default: whether `tlsCaFile` is given. */
  tls?: boolean;
  /** A PEM file of the authorities to trust, in place of Node's own. */
  tlsCaFile?: string;
  /** Creates the keyspace if it is missing: a factor, such as `3`, or one for each data centre, `east:3,west:2`. */
  replication?: number | string | Readonly<Record<string, number>>;
  /** Milliseconds to wait for the server, on each request. Default 10000. */
  requestTimeout?: number;
}

export const CASSANDRA_OPTIONS: readonly (keyof CassandraOptions)[] = [
  'hosts',
  'port',
  'keyspace',
  'localDataCenter',
  'writeConsistency',
  'username',
  'password',
  'tls',
  'tlsCaFile',
  'replication',
  'requestTimeout',
];

export interface CassandraSettings {
  readonly hosts: string[];
  readonly port: number;
  readonly keyspace: string;
  readonly localDataCenter: string | undefined;
  readonly consistency: (typeof CONSISTENCIES)[CassandraConsistency];
  readonly credentials: { username: string; password: string } | undefined;
  readonly tls: boolean;
  readonly tlsCaFile: string | undefined;
  /** The options of NetworkTopologyStrategy. */
  readonly replication: readonly (readonly [string, number])[] | undefined;
  readonly requestTimeout: number;
  readonly location: string;
}

export function cassandraSettings(options: CassandraOptions): CassandraSettings {
  const { username, password, tlsCaFile, tls = Boolean(tlsCaFile) } = options;
  const hosts = hostsOf(required('hosts', options.hosts));
  const port = wholeNumber('port', options.port ?? 9042, 1);
  if (port > 65_535) throw new OptionError('port', `must be at most 65535, not ${port}`);
  const keyspace = text('keyspace', options.keyspace);
  if (!/^\w{1,48}$/.test(keyspace)) {
    throw new OptionError('keyspace', `must be 1 to 48 letters, digits and underscores, not ${inspect(keyspace)}`);
  }
  if (typeof tls !== 'boolean') throw new OptionError('tls', `must be true or false, not ${inspect(tls)}`);
  if (tlsCaFile && !tls) throw new OptionError('tlsCaFile', 'has no effect while tls is false');
  const servers = hosts.map((host) => (/^[^:]*:\d+$|\]:\d+$/.test(host) ? host : `${host}:${port}`));
  return {
    hosts,
    port,
    keyspace,
    localDataCenter: options.localDataCenter || undefined,
    consistency: consistencyOf(options.writeConsistency ?? 'QUORUM'),
    credentials:
      username || password ? { username: text('username', username), password: text('password', password) } : undefined,
    tls,
    tlsCaFile: tlsCaFile ? resolve(text('tlsCaFile', tlsCaFile)) : undefined,
    replication: options.replication == null || options.replication === '' ? undefined : factorsOf(options.replication),
    requestTimeout: requestTimeout(options.requestTimeout),
    location: `cassandra://${servers.join(',')}/${keyspace}`,
  };
}

function hostsOf(given: string | readonly string[]): string[] {
  const hosts = String(given)
    .split(/[\s,]+/)
    .filter(Boolean);
  if (hosts.length > 0 && !hosts.some((host) => /[@/]/.test(host))) return hosts;
  throw new OptionError('hosts', 'must be host names or addresses, separated by commas, with no scheme or login');
}

function consistencyOf(given: string): CassandraSettings['consistency'] {
  const level = text('writeConsistency', given).toUpperCase();
  if (Object.hasOwn(CONSISTENCIES, level)) return CONSISTENCIES[level as CassandraConsistency];
  const levels = Object.keys(CONSISTENCIES).join(', ');
  throw new OptionError('writeConsistency', `must be one of ${levels}, not ${inspect(given)}`);
}

function factorsOf(given: NonNullable<CassandraOptions['replication']>): [string, number][] {
  const pairs =
    typeof given === 'object'
      ? Object.entries(given)
      : String(given)
          .split(',')
          .map((pair, _, all) =>
            all.length === 1 && !pair.includes(':') ? ['replication_factor', pair] : pair.split(':'),
          );
  const factors = pairs.map(([name, factor]): [string, number] => [String(name).trim(), Number(factor)]);
  const wellFormed = pairs.length > 0 && pairs.every((pair) => pair.length === 2);
  if (wellFormed && factors.every(([name, factor]) => name && Number.isInteger(factor) && factor > 0)) return factors;
  throw new OptionError(
    'replication',
    `must be a factor such as 3, or pairs such as east:3,west:2, not ${inspect(given)}`,
  );
}
