import { resolve } from 'node:path';
import { inspect } from 'node:util';
import { option, type OptionsOf, pickOptions, readOptions } from '../../common/declaration.js';
import { OptionError, text } from '../../common/options.js';
import { LONGEST_TIMER } from '../../common/timer.js';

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

const TIME_BUCKETS = ['MINUTE', 'HOUR', 'DAY', 'MONTH'] as const;

export type TimeBucket = (typeof TIME_BUCKETS)[number];

export const CASSANDRA_OPTIONS = {
  /** The contact points, as a list or separated by commas. Each may have its own `:port`. */
  hosts: option.any<string | readonly string[]>().required(),
  /** The port of the native protocol. */
  port: option.integer({ min: 1, max: 65_535 }).default(9042),
  /** The keyspace. */
  keyspace: option.text().required(),
  /** Creates the keyspace if it is missing: a factor, such as `3`, or one for each data centre, `east:3,west:2`. */
  replication: option.any<number | string | Readonly<Record<string, number>>>(),
  /** The data centre to write to. By default, that of the first contact point that answers. */
  localDataCenter: option.text({ mayBeEmpty: true }),
  /** How many replicas must acknowledge a write. */
  writeConsistency: option.choiceInAnyCase(...(Object.keys(CONSISTENCIES) as CassandraConsistency[])).default('QUORUM'),
  /** Keys each table by a bucket of this property's time, and orders a bucket's rows by that time. */
  timeProperty: option.text(),
  /** How much time a bucket holds, in UTC. By default it is a day. It has no effect without a time property. */
  timeBucket: option.choiceInAnyCase(...TIME_BUCKETS),
  /** The column of the bucket. By default it is named after the property and the bucket, as in `at_day`. It has no effect without a time property. */
  bucketColumn: option.text(),
  /** The user to sign in as. */
  username: option.text({ mayBeEmpty: true }),
  /** That user's password. */
  password: option.text({ mayBeEmpty: true }),
  /** Encrypts connections and checks the server's certificate. By default it is on if a file of authorities is given. */
  tls: option.flag(),
  /** A PEM file of the authorities to trust, in place of Node's own. */
  tlsCaFile: option.path({ mayBeEmpty: true }),
  /** How many milliseconds to wait for the server, on each request. */
  requestTimeout: option.milliseconds({ min: 1 }).default(10_000),
};

export type CassandraOptions = OptionsOf<typeof CASSANDRA_OPTIONS>;

export interface TimeKey {
  readonly property: string;
  readonly bucket: TimeBucket;
  readonly column: string;
}

/** What the options say of every table. */
export interface TableSettings {
  readonly ttl?: number | undefined;
  readonly timeKey: TimeKey | undefined;
}

export interface CassandraSettings extends TableSettings {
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

export function cassandraSettings(given: CassandraOptions): CassandraSettings {
  const options = readOptions(CASSANDRA_OPTIONS, pickOptions(CASSANDRA_OPTIONS, given));
  const { port, keyspace, username, password, tlsCaFile, tls = Boolean(tlsCaFile) } = options;
  const hosts = hostsOf(options.hosts);
  if (!/^\w{1,48}$/.test(keyspace)) {
    throw new OptionError('keyspace', `must be 1 to 48 letters, digits and underscores, not ${inspect(keyspace)}`);
  }
  if (tlsCaFile && !tls) throw new OptionError('tlsCaFile', 'has no effect while tls is false');
  const servers = hosts.map((host) => (/^[^:]*:\d+$|\]:\d+$/.test(host) ? host : `${host}:${port}`));
  return {
    hosts,
    port,
    keyspace,
    localDataCenter: options.localDataCenter || undefined,
    consistency: CONSISTENCIES[options.writeConsistency.toUpperCase() as CassandraConsistency],
    credentials:
      username || password ? { username: text('username', username), password: text('password', password) } : undefined,
    tls,
    tlsCaFile: tlsCaFile ? resolve(tlsCaFile) : undefined,
    replication: options.replication == null || options.replication === '' ? undefined : factorsOf(options.replication),
    requestTimeout: Math.min(options.requestTimeout, LONGEST_TIMER),
    timeKey: timeKeyOf(options),
    location: `cassandra://${servers.join(',')}/${keyspace}`,
  };
}

function timeKeyOf(options: CassandraOptions): TimeKey | undefined {
  const { timeProperty: property, timeBucket = 'DAY', bucketColumn } = options;
  if (!property) {
    const idle = (['timeBucket', 'bucketColumn'] as const).find((name) => options[name]);
    if (idle) throw new OptionError(idle, 'has no effect without timeProperty');
    return undefined;
  }
  if (bucketColumn === property) throw new OptionError('bucketColumn', 'must differ from timeProperty');
  const column = bucketColumn ?? `${property}_${timeBucket.toLowerCase()}`;
  return { property, bucket: timeBucket.toUpperCase() as TimeBucket, column };
}

function hostsOf(given: string | readonly string[]): string[] {
  const hosts = String(given)
    .split(/[\s,]+/)
    .filter(Boolean);
  if (hosts.length > 0 && !hosts.some((host) => /[@/]/.test(host))) return hosts;
  throw new OptionError('hosts', 'must be host names or addresses, separated by commas, with no scheme or login');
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
