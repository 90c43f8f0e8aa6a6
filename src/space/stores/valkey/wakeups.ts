import type { Call } from '../store.js';
import { WaitQueue } from '../wait-queue.js';

/** A message can be lost with its connection, so whoever waits looks again after this many milliseconds. */
export const RECHECK = 5000;

/** Topics are `:` and a type's key for its finders, `writers`, `types` and `vacancy`. */
export type TopicFilter = (topic: string) => boolean;

/** A lock or a pause has ended, or there is room. */
export const forWriters: TopicFilter = (topic) => topic === 'writers';

/** Wakes the containers of a space and the calls that wait for a lock or for room, whichever partition has changed. */
export class Wakeups {
  readonly #queue = new WaitQueue<TopicFilter>();
  readonly #listeners = new Set<{ filter: TopicFilter; wake: () => void }>();
  #failure: Error | undefined;

  /** Without topics, anything may have happened. */
  wake(topics?: readonly string[]): void {
    for (const { filter, wake } of [...this.#listeners]) if (topics?.some(filter) ?? true) wake();
    for (const waiter of this.#queue) if (topics?.some(waiter.topic) ?? true) waiter.retry();
  }

  listen(filter: TopicFilter, wake: () => void): () => void {
    const listener = { filter, wake };
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** The first defined result of `attempt`, which is made at once and after each wake-up, until the call's timeout. */
  async until<T>(filter: TopicFilter, call: Call, attempt: () => Promise<T | undefined>): Promise<T | undefined> {
    if (call.timeout === 0) return attempt();
    const deadline = performance.now() + call.timeout;
    let heard = false;
    const stop = this.listen(filter, () => (heard = true));
    try {
      for (;;) {
        heard = false;
        const result = await attempt();
        if (result !== undefined) return result;
        if (this.#failure) throw this.#failure;
        call.signal?.throwIfAborted();
        call.transaction?.assertActive();
        const left = deadline - performance.now();
        if (left <= 0) return undefined;
        if (!heard) await this.#queue.wait(filter, { ...call, timeout: Math.min(left, RECHECK) }, () => true);
      }
    } finally {
      stop();
    }
  }

  failAll(error: Error): void {
    this.#failure = error;
    this.#queue.failAll(error);
  }
}
