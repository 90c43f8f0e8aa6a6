import keySlot from 'cluster-key-slot';
import type { Redis as Client } from 'iovalkey';
import { messageOf } from '../../../common/errors.js';
import type { Logger } from '../../../common/logger.js';
import { GridUnavailableError, StorageError } from '../../errors.js';
import type { Endpoint, GridAddress } from './address.js';
import { library } from './library.js';

export type { Client };

/** A server that is silent for this long is given up, and the owner of the key is looked for again. */
const SILENCE = 4000;

type SlotRange = [first: number, last: number, ...nodes: [host: string | null, port: number][]];

/** The replies that a fail-over, a restart or a move of slots brings, and that pass. */
const PASSING =
  /^(MOVED|ASK|TRYAGAIN|CLUSTERDOWN|READONLY|LOADING|MASTERDOWN|NOREPLICAS|BUSY|UNBLOCKED)\b|Function not found|max number of clients/;

export function isPassing(error: unknown): boolean {
  return !(error instanceof Error && error.name === 'ReplyError') || PASSING.test(error.message);
}

export function nameOf({ options }: Client): string {
  return `${options.host}:${options.port}`;
}

/** Finds and connects to the server that owns a key, be it the only one or a primary of a cluster. */
export class Servers {
  /** The nodes that the cluster has named, since the seeds may be the ones that die. */
  #learned: Endpoint[] = [];
  readonly #warnings = new Set<string>();

  constructor(
    readonly address: GridAddress,
    private readonly logger: Logger,
  ) {}

  /** Whether any server has ever answered. Until then, a failure is more likely a mistake than an outage. */
  reached = false;

  async connect(key: string): Promise<Client> {
    let failure: unknown;
    for (const endpoint of [...this.#learned, ...this.address.seeds]) {
      try {
        return await this.#connectThrough(endpoint, key);
      } catch (error) {
        if (!isPassing(error)) throw error;
        failure = error;
        this.#learned = this.#learned.filter((other) => other !== endpoint);
      }
    }
    throw failure;
  }

  /** The driver's errors carry their command, which may be the login, so only their text is passed on. */
  explain(error: unknown): StorageError {
    const { label, login } = this.address;
    const reason = login.password ? messageOf(error).replaceAll(login.password, '***') : messageOf(error);
    return isPassing(error)
      ? new GridUnavailableError(`The grid at ${label} is unavailable: ${reason}`)
      : new StorageError(`The grid at ${label} refused a call: ${reason}`);
  }

  warn(message: string): void {
    this.logger.warn({ grid: this.address.label }, message);
  }

  warnOnce(message: string): void {
    if (this.#warnings.size < this.#warnings.add(message).size) this.warn(message);
  }

  async #connectThrough(endpoint: Endpoint, key: string): Promise<Client> {
    let client = await this.#dial(endpoint);
    try {
      let info = await client.info();
      this.reached = true;
      const owner = /^cluster_enabled:1/m.test(info) ? await this.#ownerOf(key, client, endpoint) : endpoint;
      if (owner.host !== endpoint.host || owner.port !== endpoint.port) {
        client.disconnect();
        client = await this.#dial(owner);
        info = await client.info();
      }
      if (!/^role:master/m.test(info)) throw new Error(`${owner.host}:${owner.port} is a replica`);
      this.#checkEviction(info);
      const { name, code } = library();
      const loaded = (await client.call('FUNCTION', 'LIST', 'LIBRARYNAME', name)) as unknown[];
      if (loaded.length === 0) await client.call('FUNCTION', 'LOAD', 'REPLACE', code);
      return client;
    } catch (error) {
      client.disconnect();
      throw error;
    }
  }

  async #ownerOf(key: string, client: Client, asked: Endpoint): Promise<Endpoint> {
    const ranges = (await client.call('CLUSTER', 'SLOTS')) as SlotRange[];
    const nodesOf = ([, , ...nodes]: SlotRange) => nodes.map(([host, port]) => ({ host: host || asked.host, port }));
    // The node that answered stays first, so that a silent one is not asked again and again.
    this.#learned = [
      asked,
      ...ranges.flatMap(nodesOf).filter(({ host, port }) => host !== asked.host || port !== asked.port),
    ];
    const slot = keySlot(key);
    const range = ranges.find(([first, last]) => first <= slot && slot <= last);
    if (!range) throw new Error(`no node serves slot ${slot}`);
    return nodesOf(range)[0]!;
  }

  async #dial(endpoint: Endpoint): Promise<Client> {
    const { Redis } = await import('iovalkey');
    const { username, password, db, tls } = this.address.login;
    const client = new Redis({
      ...endpoint,
      tls,
      lazyConnect: true,
      connectTimeout: SILENCE,
      commandTimeout: SILENCE,
      disconnectTimeout: 0,
      // The driver's own retries would apply a command twice.
      retryStrategy: () => null,
      enableOfflineQueue: false,
      enableReadyCheck: false,
    });
    // The driver says why it cannot connect only in an event, and carries on after a login that failed.
    let reason: unknown;
    client.on('error', (error) => (reason ??= error));
    try {
      await client.connect();
      if (password) await client.call('AUTH', username ? [username, password] : [password]);
      if (db !== 0) await client.select(db);
      return client;
    } catch (error) {
      client.disconnect();
      throw reason ?? error;
    }
  }

  #checkEviction(info: string): void {
    const policy = /^maxmemory_policy:(allkeys\S+)/m.exec(info)?.[1];
    if (policy === undefined) return;
    this.warnOnce(
      `The grid at ${this.address.label} has the maxmemory-policy ${policy}, under which it drops entries when ` +
        'its memory is full. Set it to noeviction.',
    );
  }
}
