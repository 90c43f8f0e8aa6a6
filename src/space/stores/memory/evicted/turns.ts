import { setImmediate as nextTurn } from 'node:timers/promises';
import type { MaybePromise } from '../../../../common/maybe-promise.js';
import type { Call } from '../../store.js';

/** Ends an attempt that has changed nothing. The call is made again in a later turn of the event loop. */
export class Unfinished extends Error {
  constructor(readonly until?: Promise<void>) {
    super('The call goes on in a later turn');
  }
}

/** In milliseconds. Without it, two long calls would make each other's turns longer and longer. */
const LONGEST_TURN = 50;

/** Keeps what a call has found so far between its turns, and returns the function that ends that. */
type Hold = () => () => void;

/**
 * Spreads the reading of one call over turns of the event loop. Each attempt builds on what the earlier ones have learnt,
 * and the last one gives the whole answer in one go, so the call is as atomic as any other.
 */
export class Turns {
  hold: Hold | undefined;
  #leastBlocks = 1;
  #blocks = 0;
  #endsAt = 0;
  #pause = 0;

  /** `length` is that of a turn, in milliseconds. */
  constructor(private readonly length: number) {}

  /** Called before a block is read. @throws Unfinished if this turn has had its time. */
  beforeBlock(): void {
    // A turn lasts as long as the pause before it, so that the call gets its share of a busy process.
    if (this.#blocks++ === 0)
      this.#endsAt = performance.now() + Math.max(this.length, Math.min(this.#pause, LONGEST_TURN));
    if (this.#blocks > this.#leastBlocks && performance.now() >= this.#endsAt) throw new Unfinished();
  }

  /** For a call that others keep setting back. */
  lengthen(): void {
    this.#leastBlocks *= 2;
  }

  /** Makes `attempt` until it is not Unfinished, each time with what is left of the call's timeouts. */
  run<C extends Call & { lockTimeout?: number }, T>(call: C, attempt: (call: C) => MaybePromise<T>): MaybePromise<T> {
    const startedAt = call.timeout > 0 || call.lockTimeout ? performance.now() : 0;
    try {
      const result = attempt(call);
      return result instanceof Promise ? result.catch((error) => this.#goOn(error, call, attempt, startedAt)) : result;
    } catch (error) {
      if (error instanceof Unfinished) return this.#goOn(error, call, attempt, startedAt);
      throw error;
    }
  }

  async #goOn<C extends Call & { lockTimeout?: number }, T>(
    error: unknown,
    call: C,
    attempt: (call: C) => MaybePromise<T>,
    startedAt: number,
  ): Promise<T> {
    const left = (timeout = 0) => timeout && Math.max(1, Math.round(timeout - (performance.now() - startedAt)));
    while (error instanceof Unfinished) {
      const [pausedAt, release] = [performance.now(), this.hold?.()];
      await (error.until ?? nextTurn()).finally(release);
      [this.#pause, this.#blocks] = [error.until ? 0 : performance.now() - pausedAt, 0];
      try {
        call.signal?.throwIfAborted();
        return await attempt({
          ...call,
          timeout: left(call.timeout),
          lockTimeout: call.lockTimeout && left(call.lockTimeout),
        });
      } catch (next) {
        error = next;
      }
    }
    throw error;
  }
}
