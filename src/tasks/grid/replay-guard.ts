import { type Envelope, VALIDITY } from './protocol.js';

/** A set that forgets each member once no message that names it can be good any more. */
export class ExpiringSet {
  readonly #until = new Map<string, number>();

  has(id: string): boolean {
    return this.#until.has(id);
  }

  add(id: string): void {
    const now = Date.now();
    for (const [old, until] of this.#until) {
      if (until > now) break;
      this.#until.delete(old);
    }
    // A sender's clock may be ahead by as much as the validity.
    this.#until.set(id, now + 2 * VALIDITY);
  }
}

/** Keeps a node from obeying a signed message that has been copied: from another grid, from the past, or twice. */
export class ReplayGuard {
  readonly #seen = new ExpiringSet();

  constructor(private readonly node: string) {}

  check({ id, sentAt, nodes }: Envelope): 'admitted' | 'unaddressed' | 'outdated' | 'repeated' {
    if (!nodes.includes(this.node)) return 'unaddressed';
    if (Math.abs(Date.now() - sentAt) > VALIDITY) return 'outdated';
    if (this.#seen.has(id)) return 'repeated';
    this.#seen.add(id);
    return 'admitted';
  }
}
