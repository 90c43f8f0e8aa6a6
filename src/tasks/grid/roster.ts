import { setTimeout as sleep } from 'node:timers/promises';
import { NoNodeError } from '../errors.js';
import { atMost } from './at-most.js';
import type { Board } from './board.js';
import type { Member } from './protocol.js';

/** How often the nodes are looked up while they matter, in milliseconds. */
export const LOOK_INTERVAL = 250;

/** The nodes of a grid, as a caller last saw them. */
export class Roster {
  ids: string[] = [];
  /** How many jobs they can run at once. */
  size = 0;

  #strangers = 0;
  #seenAt = -Infinity;
  #looking: Promise<void> | undefined;
  #failure: unknown;
  #closed = false;

  constructor(
    private readonly board: Board,
    private readonly nodeTimeout: number,
  ) {}

  /** Takes note of a node that has started since the last look. */
  add({ id, threads }: Member): void {
    if (this.ids.includes(id)) return;
    this.ids = [...this.ids, id];
    this.size += threads;
  }

  /** Resolves once the list is fresh and has a node. Rejects if there is none, or no server, for too long. */
  async ready(): Promise<void> {
    const start = performance.now();
    for (let emptySince: number | undefined; !this.#closed;) {
      if (!this.#isFresh) await atMost(LOOK_INTERVAL, this.look());
      if (this.#isFresh && this.size > 0) return;
      if (this.#isFresh) {
        emptySince ??= performance.now();
        if (performance.now() - emptySince >= this.nodeTimeout) throw this.#nobody();
      } else if (performance.now() - Math.max(start, this.#seenAt) > this.board.servers.address.timeout) {
        throw this.board.servers.explain(this.#failure ?? new Error('it does not answer'));
      }
      await sleep(LOOK_INTERVAL / 5);
    }
  }

  look(): Promise<void> {
    return (this.#looking ??= this.#look().finally(() => (this.#looking = undefined)));
  }

  close(): void {
    this.#closed = true;
  }

  get #isFresh(): boolean {
    return performance.now() - this.#seenAt < LOOK_INTERVAL;
  }

  async #look(): Promise<void> {
    try {
      const all = await this.board.members();
      const members = all.filter((member) => member !== undefined);
      this.ids = members.map(({ id }) => id);
      this.size = members.reduce((sum, { threads }) => sum + threads, 0);
      this.#strangers = all.length - members.length;
      this.#seenAt = performance.now();
      this.#failure = undefined;
    } catch (error) {
      this.#failure = error;
    }
  }

  #nobody(): NoNodeError {
    const advice =
      this.#strangers > 0
        ? `${this.#strangers === 1 ? 'One is' : `${this.#strangers} are`} running with another secret.`
        : 'Start one with "spaceunit node --grid URL".';
    return new NoNodeError(`No node is running on ${this.board.label}, after ${this.nodeTimeout} ms. ${advice}`);
  }
}
