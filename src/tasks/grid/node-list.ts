import { setTimeout as sleep } from 'node:timers/promises';
import { sum } from '../../common/collections.js';
import { settlesWithin } from '../../common/timeout.js';
import { NoNodeError } from '../errors.js';
import type { GridClient } from './grid-client.js';
import type { NodeInfo } from './protocol.js';

/** How often the nodes are looked up while they matter, in milliseconds. */
export const POLL_INTERVAL = 250;

/** The nodes of a grid, as a caller last saw them. */
export class NodeList {
  ids: string[] = [];
  /** How many jobs they can run at once. */
  size = 0;

  #withOtherSecret = 0;
  #seenAt = -Infinity;
  #refreshing: Promise<void> | undefined;
  #failure: unknown;
  #closed = false;

  constructor(
    private readonly grid: GridClient,
    private readonly nodeTimeout: number,
  ) {}

  /** Takes note of a node that has started since the last refresh. */
  add({ id, threads }: NodeInfo): void {
    if (this.ids.includes(id)) return;
    this.ids = [...this.ids, id];
    this.size += threads;
  }

  /** Resolves once the list is fresh and has a node. Rejects if there is none, or no server, for too long. */
  async ready(): Promise<void> {
    const start = performance.now();
    for (let emptySince: number | undefined; !this.#closed;) {
      if (!this.#isFresh) await settlesWithin(POLL_INTERVAL, this.refresh());
      if (this.#isFresh && this.size > 0) return;
      if (this.#isFresh) {
        emptySince ??= performance.now();
        if (performance.now() - emptySince >= this.nodeTimeout) throw this.#noNodeError();
      } else if (performance.now() - Math.max(start, this.#seenAt) > this.grid.servers.address.timeout) {
        throw this.grid.servers.explain(this.#failure ?? new Error('it does not answer'));
      }
      await sleep(POLL_INTERVAL / 5);
    }
  }

  refresh(): Promise<void> {
    return (this.#refreshing ??= this.#refresh().finally(() => (this.#refreshing = undefined)));
  }

  close(): void {
    this.#closed = true;
  }

  get #isFresh(): boolean {
    return performance.now() - this.#seenAt < POLL_INTERVAL;
  }

  async #refresh(): Promise<void> {
    try {
      const all = await this.grid.broker.nodes();
      const nodes = all.flatMap((record) => this.grid.signer.verify('member', record) ?? []);
      this.ids = nodes.map(({ id }) => id);
      this.size = sum(nodes, ({ threads }) => threads);
      this.#withOtherSecret = all.length - nodes.length;
      this.#seenAt = performance.now();
      this.#failure = undefined;
    } catch (error) {
      this.#failure = error;
    }
  }

  #noNodeError(): NoNodeError {
    const advice =
      this.#withOtherSecret > 0
        ? `${this.#withOtherSecret === 1 ? 'One is' : `${this.#withOtherSecret} are`} running with another secret.`
        : 'Start one with "spaceunit node --grid URL".';
    return new NoNodeError(`No node is running on ${this.grid.label}, after ${this.nodeTimeout} ms. ${advice}`);
  }
}
