import { memory, type Share } from '../../common/memory-budget.js';
import { ApiError } from '../api-error.js';
import { LIMITS } from '../limits.js';

/** Requests that need no more than this never queue behind large ones. */
const SMALL = memory.smallRequests.limit / 16;

/**
 * What one request holds of the memory budget for one purpose. It gives back what it has before it waits for more, so
 * that requests never wait for each other in a circle.
 */
export class Allowance {
  /** How long it waits, in milliseconds. */
  timeout: number = LIMITS.writeTimeout.usual;
  #share: Share | undefined;
  #bytes = 0;

  /** Holds at least so many bytes: by default, of the heap for what is parsed. Returns a promise only if it has to wait. */
  hold(bytes: number, share = bytes <= SMALL ? memory.smallRequests : memory.requests): Promise<void> | undefined {
    if (bytes <= this.#bytes) return undefined;
    this.release();
    if (!share.tryReserve(bytes)) return this.#wait(bytes, share);
    this.#share = share;
    this.#bytes = bytes;
    return undefined;
  }

  release(): void {
    this.#share?.release(this.#bytes);
    this.#share = undefined;
    this.#bytes = 0;
  }

  async #wait(bytes: number, share: Share): Promise<void> {
    if (!(await share.reserve(bytes, this.timeout))) {
      throw new ApiError('busy', `Other requests have held the memory that this one needs for ${this.timeout} ms.`);
    }
    this.#share = share;
    this.#bytes = bytes;
  }
}
