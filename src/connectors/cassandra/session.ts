import { readFileSync } from 'node:fs';
import { Client, policies, types, type EmptyCallback, type HostMap, type QueryOptions } from 'cassandra-driver';
import { messageOf } from '../../common/errors.js';
import type { Logger } from '../../common/logger.js';
import { SetupError } from '../../common/faults.js';
import type { CassandraSettings } from './options.js';
import { CassandraSchema } from './schema.js';

const { DCAwareRoundRobinPolicy, TokenAwarePolicy } = policies.loadBalancing;

/** The levels that are for writes alone, each with the nearest that a read may ask for. */
const READ_LEVELS: Partial<Record<string, 'one' | 'localQuorum'>> = { any: 'one', eachQuorum: 'localQuorum' };

export class CassandraSession {
  readonly client: Client;
  readonly schema: CassandraSchema;
  readonly opened: Promise<void>;
  /** For reads that must see what was written. */
  readonly reading: QueryOptions;

  constructor(
    readonly settings: CassandraSettings,
    logger: Logger,
  ) {
    const { hosts, port, localDataCenter, credentials, requestTimeout } = settings;
    const local = new LocalDataCenterPolicy(localDataCenter ?? '');
    this.client = new Client({
      contactPoints: hosts,
      protocolOptions: { port },
      socketOptions: { readTimeout: requestTimeout, connectTimeout: Math.min(requestTimeout, 5000) },
      queryOptions: { consistency: types.consistencies[settings.consistency], isIdempotent: true },
      // Each write brings its own timestamp. The driver documents `null`, but leaves it out of its types.
      policies: { loadBalancing: new TokenAwarePolicy(local), timestampGeneration: null as never },
      monitorReporting: { enabled: false },
      ...(credentials && { credentials }),
      ...(settings.tls && { sslOptions: { rejectUnauthorized: true, ca: authoritiesOf(settings) } }),
    });
    const level = READ_LEVELS[settings.consistency] ?? settings.consistency;
    this.reading = { prepare: true, consistency: types.consistencies[level] };
    this.schema = new CassandraSchema(this.client, settings, logger);
    this.opened = this.client.connect();
  }

  async close(): Promise<void> {
    // The driver ignores a shutdown while it connects.
    await this.opened.catch(() => {});
    await this.client.shutdown();
  }
}

/** With no name given, the data centre of the contact point that answered, which the driver lists first. */
class LocalDataCenterPolicy extends DCAwareRoundRobinPolicy {
  declare localDc: string | undefined;

  override init(client: Client, hosts: HostMap, callback: EmptyCallback): void {
    this.localDc ||= hosts.values()[0]?.datacenter;
    super.init(client, hosts, callback);
  }
}

function authoritiesOf({ tlsCaFile }: CassandraSettings): Buffer | undefined {
  try {
    return tlsCaFile ? readFileSync(tlsCaFile) : undefined;
  } catch (error) {
    throw new SetupError(`tlsCaFile cannot be read: ${messageOf(error)}`, { cause: error });
  }
}
