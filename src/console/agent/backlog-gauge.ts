import type { EventContainer } from '../../events/containers/container.js';
import type { Backlog } from '../../events/loop/feed.js';
import { withTimeout } from '../../common/timeout.js';

/** A reading is kept for so many times as long as it took, so that counting takes about 5% of the time. */
const REST_FACTOR = 20;
/** In milliseconds, as are the next three. */
const LONGEST_REST = 30_000;
/** How long a status waits for a count, before it makes do with the last. */
const TIMEOUT = 500;
/** How long it waits if there is no last. */
const FIRST_TIMEOUT = 2500;
const OLDEST_READING = 60_000;

/** Counts a container's backlog, which takes a query, no more often than the unit can afford. */
export class BacklogGauge {
  #last: { backlog: Backlog | undefined; at: number } = { backlog: undefined, at: 0 };
  #counting: Promise<void> | undefined;
  #restUntil = 0;

  constructor(private readonly container: EventContainer) {}

  /** Undefined if the space cannot say. */
  async read(): Promise<Backlog | undefined> {
    if (performance.now() >= this.#restUntil) {
      await withTimeout(this.#recent ? TIMEOUT : FIRST_TIMEOUT, (this.#counting ??= this.#count()));
    }
    return this.#recent;
  }

  get #recent(): Backlog | undefined {
    return performance.now() - this.#last.at < OLDEST_READING ? this.#last.backlog : undefined;
  }

  async #count(): Promise<void> {
    const startedAt = performance.now();
    const backlog = await this.container.backlog().catch(() => undefined);
    const at = performance.now();
    this.#last = { backlog, at };
    this.#restUntil = at + Math.min(LONGEST_REST, REST_FACTOR * (at - startedAt));
    this.#counting = undefined;
  }
}
