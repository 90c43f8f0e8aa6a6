import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from '../../common/logger.js';
import { type ContainerStats, EventContainer } from '../../events/containers/container.js';
import type { ProcessingUnit } from '../../unit/processing-unit.js';
import { isFailing } from '../../unit/wind-down.js';

const CHECK_INTERVAL = 250;
/** A wait for a failing container is explained once it has lasted this long, in milliseconds. */
const NOTICE_AFTER = 2000;
/**
 * Unknown errors could go on for ever. A container is given up on once they have lasted so many milliseconds with no success:
 * `allTried` if each of its entries has been tried alone, and otherwise `inAnyCase` and so many calls.
 */
const STALL_LIMIT = { allTried: 10_000, inAnyCase: 60_000, calls: 10 };

/** What a unit's containers are doing, taken together. */
export class Workload {
  readonly containers: readonly EventContainer[];
  readonly #explained = new Set<EventContainer>();

  constructor(
    private readonly unit: ProcessingUnit,
    private readonly logger: Logger,
  ) {
    this.containers = unit.beansOf(EventContainer).map(({ bean }) => bean);
  }

  get processed(): number {
    return this.containers.reduce((sum, container) => sum + container.stats().processed, 0);
  }

  /** Resolves when no container, or none of `only`, has matching work, those that have stalled aside, or when `signal` aborts. */
  async drained(signal: AbortSignal, only?: readonly EventContainer[]): Promise<void> {
    const over = new AbortController();
    const ended = AbortSignal.any([signal, over.signal]);
    const idle = only ? Promise.all(only.map((container) => container.idle())) : this.unit.idle();
    await Promise.race([idle, this.#stalled(ended)]).finally(() => over.abort());
  }

  async #stalled(signal: AbortSignal): Promise<void> {
    let { processed } = this;
    // Counted in checks, so that a pause of the whole process is not taken for failed attempts.
    for (let waited = 0; !signal.aborted; waited += CHECK_INTERVAL) {
      if (this.processed !== processed) [processed, waited] = [this.processed, 0];
      if (waited >= NOTICE_AFTER) this.#explainWait();
      const busy = this.containers.filter((container) => isBusy(container.stats()));
      if (waited >= STALL_LIMIT.allTried && busy.length > 0 && busy.every(hasStalled)) return;
      await delay(CHECK_INTERVAL, undefined, { signal }).catch(() => {});
    }
  }

  #explainWait(): void {
    for (const container of this.containers) {
      const stats = container.stats();
      if (!isFailing(stats) || this.#explained.has(container)) continue;
      this.#explained.add(container);
      const { name } = container;
      const outlook = container.stall
        ? 'It is given up on unless a call succeeds soon.'
        : 'Its entries are held until it recovers; SIGINT or SIGTERM gives up.';
      this.logger.warn({ container: name }, `Waiting for ${name} (${stats.lastError?.message}). ${outlook}`);
    }
  }
}

function isBusy(stats: ContainerStats): boolean {
  return isFailing(stats) || stats.inFlight > 0;
}

function hasStalled({ stall }: EventContainer): boolean {
  if (stall?.hasTriedAll) return stall.duration >= STALL_LIMIT.allTried;
  return stall !== undefined && stall.duration >= STALL_LIMIT.inAnyCase && stall.calls >= STALL_LIMIT.calls;
}
