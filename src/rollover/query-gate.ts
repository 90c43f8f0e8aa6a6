import { QueriesBlockedError } from './errors.js';

/** Lets queries in, or turns them away, and knows which are running. */
export class QueryGate {
  isBlocked = false;
  readonly #running = new Set<Promise<unknown>>();

  constructor(private readonly typeName: string) {}

  get running(): number {
    return this.#running.size;
  }

  async admit<T>(query: () => Promise<T>): Promise<T> {
    if (this.isBlocked) throw new QueriesBlockedError(`Queries on ${this.typeName} are blocked for maintenance`);
    const running = query();
    this.#running.add(running);
    try {
      return await running;
    } finally {
      this.#running.delete(running);
    }
  }

  /** Resolves once the queries that are running now have ended. */
  async drained(): Promise<void> {
    await Promise.allSettled(this.#running);
  }
}
