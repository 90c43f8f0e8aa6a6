import { BackOff } from './back-off.js';
import type { Trouble } from './fault-kind.js';
import type { Batch } from './feed.js';

const DEEPEST_PROBE = 16_384;
/** Clearing a bad entry out of the way takes about this many failed calls. */
const CALLS_PER_BAD_ENTRY = 3;
/** The target may go down right after a probe has succeeded, and must not then meet a storm of retries. */
const MOST_CREDIT = 600;

/** Which entries go next: the oldest, any but the isolated suspects, or a single one from deep in the queue. */
export type Turn = 'oldest' | 'others' | 'probe';

/** Decides, after failures, how long the whole container pauses and what it tries next. */
export class Recovery {
  /** When the next call may begin, on the `performance.now()` clock. */
  resumeAt = 0;
  /** Why the container is backing off, if it is. It then makes one call at a time. */
  cause: Trouble | undefined;
  turn: Turn = 'oldest';
  readonly #backOff: BackOff;
  readonly #batchSize: number;
  #probes = 0;
  #failures = 0;
  #credit = 0;

  constructor(batchSize: number, recoveryInterval: number) {
    this.#batchSize = batchSize;
    this.#backOff = new BackOff(recoveryInterval);
  }

  /** Each probe looks further, to get past a run of bad entries of any length in a few calls. */
  get probeDepth(): number {
    return Math.min(DEEPEST_PROBE, Math.max(32, 2 * this.#batchSize) * 4 ** this.#probes);
  }

  succeeded(batch?: Batch): void {
    // The target is up, so the entries ahead of a probe may be sorted out without pauses.
    this.#credit = Math.min(MOST_CREDIT, CALLS_PER_BAD_ENTRY * (batch?.probeDepth ?? 0));
    this.resumeAt = this.#failures = this.#probes = 0;
    this.cause = undefined;
    this.turn = 'oldest';
    this.#backOff.reset();
  }

  pause(cause: Trouble): void {
    const now = performance.now();
    this.cause = cause;
    this.turn = cause === 'unexplained' ? 'probe' : 'oldest';
    // Batches that were in flight together have met the same fault.
    if (now >= this.resumeAt) this.resumeAt = now + this.#backOff.next();
  }

  /** After a plain error. There is no pause until more calls have failed than one bad entry explains. */
  failed(batch: Batch): void {
    if (batch.probeDepth !== undefined) {
      this.#probes++;
      this.turn = 'oldest';
    } else if (++this.#failures > Math.ceil(Math.log2(this.#batchSize)) + CALLS_PER_BAD_ENTRY + this.#credit) {
      this.pause('unexplained');
    }
  }
}
