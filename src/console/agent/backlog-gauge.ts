import type { EventContainer } from '../../events/container.js';
import type { Backlog } from '../../events/loop/feed.js';
import { within } from '../within.js';

/** A reading is kept for so many times as long as it took, so that counting takes at most 5% of the time. */
const REST_FACTOR = 20;
const LONGEST_REST = 30_000;
/** How long a status waits for a count, in milliseconds. */
const PATIENCE = 1000;

/** Counts a container's backlog, which takes a query, no more often than the unit can afford. */
export class BacklogGauge {
  #reading: Promise<Backlog | undefined> = Promise.resolve(undefined);
  #freshUntil = 0;

  constructor(private readonly container: EventContainer) {}

  /** Undefined while the space does not answer. */
  read(): Promise<Backlog | undefined> {
    const startedAt = performance.now();
    if (startedAt >= this.#freshUntil) {
      this.#freshUntil = Infinity;
      this.#reading = this.container
        .backlog()
        .catch(() => undefined)
        .finally(() => {
          const now = performance.now();
          this.#freshUntil = now + Math.min(LONGEST_REST, REST_FACTOR * (now - startedAt));
        });
    }
    return within(PATIENCE, this.#reading);
  }
}
