import { SpaceUnitError } from './errors.js';
import { Signal } from './signal.js';

/** Stands for the units that were started together. */
export type Scope = object;

interface Listing<T> {
  readonly name: string;
  readonly value: T;
  readonly scope: Scope | undefined;
}

/** Where the units of one process find what others offer by name, such as their spaces. */
export class Directory<T> {
  readonly #listings = new Set<Listing<T>>();
  readonly #waiters = new Set<Signal>();

  /** `plural` names what it lists, in messages. */
  constructor(private readonly plural: string) {}

  /** Returns the way to withdraw it. */
  publish(name: string, value: T, scope?: Scope): () => void {
    const listing = { name, value, scope };
    this.#listings.add(listing);
    for (const waiter of this.#waiters) waiter.notify();
    return () => void this.#listings.delete(listing);
  }

  /** With a scope, only what was published in it counts. @throws SpaceUnitError if the name stands for several. */
  find(name: string, scope?: Scope): T | undefined {
    const found = [...this.#listings].filter((one) => one.name === name && (!scope || one.scope === scope));
    if (found.length <= 1) return found[0]?.value;
    throw new SpaceUnitError(
      `${found.length} ${this.plural} in this process are named "${name}". ` +
        'Start the units that belong together in one call, or stop the others first.',
    );
  }

  /** Like `find`, but waits for up to `timeout` milliseconds. */
  async lookUp(name: string, timeout: number, scope?: Scope): Promise<T | undefined> {
    const deadline = performance.now() + timeout;
    const waiter = new Signal();
    this.#waiters.add(waiter);
    try {
      for (;;) {
        const [found, left] = [this.find(name, scope), deadline - performance.now()];
        if (found !== undefined || left <= 0) return found;
        await waiter.wait(left);
      }
    } finally {
      this.#waiters.delete(waiter);
    }
  }
}
