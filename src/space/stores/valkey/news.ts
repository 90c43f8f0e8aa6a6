import type { Call } from '../store.js';
import { WaitingRoom } from '../waiting.js';

/** A message can be lost with its connection, so whoever waits looks again after this many milliseconds. */
const RECHECK = 5000;

/** Topics are `:` and a type's key for its finders, `writers`, `types` and `vacancy`. */
export type Concern = (topic: string) => boolean;

/** A lock or a pause has ended, or there is room. */
export const forWriters: Concern = (topic) => topic === 'writers';

/** Wakes the calls and containers that wait on a space, whichever partition has news. */
export class News {
  readonly #room = new WaitingRoom<Concern>();
  readonly #listeners = new Set<{ concern: Concern; wake: () => void }>();
  #failure: Error | undefined;

  /** Without topics, anything may have happened. */
  tell(topics?: readonly string[]): void {
    for (const { concern, wake } of [...this.#listeners]) if (topics?.some(concern) ?? true) wake();
    for (const waiter of this.#room) if (topics?.some(waiter.topic) ?? true) waiter.retry();
  }

  listen(concern: Concern, wake: () => void): () => void {
    const listener = { concern, wake };
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** The first defined result of `attempt`, which is made at once and after all news, until the call's timeout. */
  async until<T>(concern: Concern, call: Call, attempt: () => Promise<T | undefined>): Promise<T | undefined> {
    if (call.timeout === 0) return attempt();
    const deadline = performance.now() + call.timeout;
    let heard = false;
    const stop = this.listen(concern, () => (heard = true));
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
        if (!heard) await this.#room.wait(concern, { ...call, timeout: Math.min(left, RECHECK) }, () => true);
      }
    } finally {
      stop();
    }
  }

  failAll(error: Error): void {
    this.#failure = error;
    this.#room.failAll(error);
  }
}
