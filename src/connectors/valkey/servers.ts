import { setTimeout as sleep } from 'node:timers/promises';
import keySlot from 'cluster-key-slot';
import type { StorageError } from '../../common/faults.js';
import type { Logger } from '../../common/logger.js';
import { checkInstalled } from '../../common/optional-packages.js';
import type { Endpoint, GridAddress } from './address.js';
import type { Client } from './client.js';
import { explain, isTransient } from './faults.js';
import { evictionOf, type Info, readInfo } from './info.js';

type ClusterNode = [host: string | null, port: number, id: string, details?: string[]];
type SlotRange = [first: number, last: number, ...nodes: ClusterNode[]];

const LONGEST_PAUSE = 250;

export interface Connection {
  readonly client: Client;
  readonly endpoint: Endpoint;
  /** As of the moment when it was made. */
  readonly info: Info;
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
    /** Whether an eviction policy gets a warning. A caller that refuses one needs none. */
    private readonly warnsOfEviction = true,
  ) {
    checkInstalled('A grid', ['ioredis']);
  }

  /** Whether any server has ever answered. Until then, a failure is more likely a mistake than an outage. */
  reached = false;

  async connect(key: string): Promise<Client> {
    return (await this.open(key)).client;
  }

  /** Rejects with the driver's error, for `isTransient` and `explain`. */
  async open(key: string): Promise<Connection> {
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

  /** Repeats an attempt through an outage, for as long as `goesOn` says. */
  async retrying<T>(attempt: () => Promise<T>, goesOn: () => boolean): Promise<T> {
    for (let pause = 5; ; pause = Math.min(LONGEST_PAUSE, 2 * pause)) {
      try {
        return await attempt();
      } catch (error) {
        if (!isTransient(error) || !this.reached || !goesOn()) throw error;
        await sleep(pause);
        if (!goesOn()) throw error;
      }
    }
  }

  async locate(key: string): Promise<Endpoint> {
    const { client, endpoint } = await this.open(key);
    client.disconnect();
    return endpoint;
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

  async #connectThrough(endpoint: Endpoint, key: string): Promise<Connection> {
    const { dial } = await import('./client.js');
    let client = await dial(endpoint, this.address.login);
    try {
      let info = await readInfo(client);
      this.reached = true;
      const owner = info.cluster_enabled === '1' ? await this.#ownerOf(key, client, endpoint) : endpoint;
      if (owner.host !== endpoint.host || owner.port !== endpoint.port) {
        client.disconnect();
        client = await dial(owner, this.address.login);
        info = await readInfo(client);
      }
      if (info.role !== 'master') throw new Error(`${owner.host}:${owner.port} is a replica`);
      if (this.warnsOfEviction) this.#warnOfEviction(info);
      return { client, endpoint: owner, info };
    } catch (error) {
      client.disconnect();
      throw error;
    }
  }

  async #ownerOf(key: string, client: Client, asked: Endpoint): Promise<Endpoint> {
    const ranges = (await client.call('CLUSTER', 'SLOTS')) as SlotRange[];
    const nodesOf = ([, , ...nodes]: SlotRange) =>
      nodes.map(([host, port, , details = []]) => {
        const announced = details.find((_, at) => details[at - 1] === 'hostname');
        return { host: host || asked.host, port, name: announced || (asked.name ?? asked.host) };
      });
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

  #warnOfEviction(info: Info): void {
    const policy = evictionOf(info);
    if (!policy?.startsWith('allkeys')) return;
    this.warnOnce(
      `The grid at ${this.address.label} has the maxmemory-policy ${policy}, under which it drops entries when ` +
        'its memory is full. Set it to noeviction.',
    );
  }
}
