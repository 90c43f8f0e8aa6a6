import keySlot from 'cluster-key-slot';
import type { StorageError } from '../../common/faults.js';
import type { Logger } from '../../common/logger.js';
import type { Endpoint, GridAddress } from './address.js';
import type { Client } from './client.js';
import { explain, isTransient } from './faults.js';

type SlotRange = [first: number, last: number, ...nodes: [host: string | null, port: number][]];

/** Server functions. The name has a hash of the code, so that releases can share a server. */
export interface Library {
  readonly name: string;
  readonly code: string;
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
    /** Is loaded into each server that lacks it. */
    private readonly library?: () => Library,
  ) {}

  /** Whether any server has ever answered. Until then, a failure is more likely a mistake than an outage. */
  reached = false;

  /** Rejects with the driver's error, for `isTransient` and `explain`. */
  async connect(key: string): Promise<Client> {
    let failure: unknown;
    for (const endpoint of [...this.#learned, ...this.address.seeds]) {
      try {
        return await this.#connectThrough(endpoint, key);
      } catch (error) {
        if (!isTransient(error)) throw error;
        failure = error;
        this.#learned = this.#learned.filter((other) => other !== endpoint);
      }
    }
    throw failure;
  }

  async locate(key: string): Promise<Endpoint> {
    const client = await this.connect(key);
    client.disconnect();
    return { host: client.options.host!, port: client.options.port! };
  }

  explain(error: unknown): StorageError {
    return explain(error, this.address);
  }

  warn(message: string): void {
    this.logger.warn({ grid: this.address.label }, message);
  }

  warnOnce(message: string): void {
    if (this.#warnings.size < this.#warnings.add(message).size) this.warn(message);
  }

  async #connectThrough(endpoint: Endpoint, key: string): Promise<Client> {
    const { dial } = await import('./client.js');
    let client = await dial(endpoint, this.address.login);
    try {
      let info = await client.info();
      this.reached = true;
      const owner = /^cluster_enabled:1/m.test(info) ? await this.#ownerOf(key, client, endpoint) : endpoint;
      if (owner.host !== endpoint.host || owner.port !== endpoint.port) {
        client.disconnect();
        client = await dial(owner, this.address.login);
        info = await client.info();
      }
      if (!/^role:master/m.test(info)) throw new Error(`${owner.host}:${owner.port} is a replica`);
      this.#checkEviction(info);
      if (this.library) await load(client, this.library());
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

  #checkEviction(info: string): void {
    const policy = /^maxmemory_policy:(allkeys\S+)/m.exec(info)?.[1];
    if (policy === undefined) return;
    this.warnOnce(
      `The grid at ${this.address.label} has the maxmemory-policy ${policy}, under which it drops entries when ` +
        'its memory is full. Set it to noeviction.',
    );
  }
}

async function load(client: Client, { name, code }: Library): Promise<void> {
  const loaded = (await client.call('FUNCTION', 'LIST', 'LIBRARYNAME', name)) as unknown[];
  if (loaded.length === 0) await client.call('FUNCTION', 'LOAD', 'REPLACE', code);
}
