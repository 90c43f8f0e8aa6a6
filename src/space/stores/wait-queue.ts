import { startTimer } from '../../common/timer.js';
import type { Call } from './store.js';

/** Calls that wait for something, in the order in which they came. */
export class WaitQueue<Topic> {
  readonly #waiters = new Set<Waiter<Topic>>();

  get size(): number {
    return this.#waiters.size;
  }

  [Symbol.iterator](): Iterator<Waiter<Topic>> {
    return this.#waiters.values();
  }

  /**
   * Resolves to the first defined result of `attempt`, which runs on each `retry`, or to undefined at the timeout.
   * It rejects when the call's signal aborts or its transaction is rolled back.
   */
  wait<T>(topic: Topic, call: Call, attempt: () => T | undefined): Promise<T | undefined> {
    return new Promise((resolve, reject) => {
      call.signal?.throwIfAborted();
      const signals = [call.signal, call.transaction?.signal].filter((signal) => signal !== undefined);
      const leave = (): void => {
        this.#waiters.delete(waiter);
        stopTimer();
        for (const signal of signals) signal.removeEventListener('abort', onAbort);
      };
      const finish = (result: T | undefined): void => (leave(), resolve(result));
      const fail = (error: unknown): void => (leave(), reject(error as Error));
      const onAbort = (event: Event): void => fail((event.target as AbortSignal).reason);
      const retry = (): boolean => {
        try {
          call.transaction?.assertActive();
          const result = attempt();
          if (result !== undefined) finish(result);
          return result !== undefined;
        } catch (error) {
          fail(error);
          return true;
        }
      };
      const waiter = { topic, retry, fail };
      const stopTimer = startTimer(call.timeout, () => finish(undefined));
      for (const signal of signals) signal.addEventListener('abort', onAbort);
      this.#waiters.add(waiter);
    });
  }

  failAll(error: Error): void {
    for (const waiter of this.#waiters) waiter.fail(error);
  }
}

interface Waiter<Topic> {
  readonly topic: Topic;
  /** Returns whether the call has stopped waiting. */
  retry(): boolean;
  fail(error: unknown): void;
}
