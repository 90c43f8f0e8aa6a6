import { setTimeout as delay } from 'node:timers/promises';
import type { Logger } from '../../common/logger.js';
import { type ContainerStats, EventContainer } from '../../events/container.js';
import { kindOf } from '../../events/loop/fault-kind.js';
import type { ProcessingUnit } from '../../unit/processing-unit.js';
import { isFailing } from '../../unit/wind-down.js';

const CHECK_INTERVAL = 250;
/** A wait for a failing container is explained once it has lasted this long, in milliseconds. */
const NOTICE_AFTER = 2000;
/**
 * An entry is parked for a plain error only if others succeed meanwhile, so the last few could fail for ever.
 * So many of them, failing for so long while nothing else happens, are not waited for.
 */
const LEFTOVERS = { most: 3, failingFor: 10_000 };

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

  /** Resolves when no container, or none of `only`, has matching work, leftovers aside, or when `signal` aborts. */
  async drained(signal: AbortSignal, only?: readonly EventContainer[]): Promise<void> {
    const over = new AbortController();
    const ended = AbortSignal.any([signal, over.signal]);
    const idle = only ? Promise.all(only.map((container) => container.idle())) : this.unit.idle();
    await Promise.race([idle, this.#onlyLeftovers(ended)]).finally(() => over.abort());
  }

  async #onlyLeftovers(signal: AbortSignal): Promise<void> {
    let { processed } = this;
    // Counted in checks, so that a pause of the whole process is not taken for failed attempts.
    for (let waited = 0; !signal.aborted; waited += CHECK_INTERVAL) {
      if (this.processed !== processed) [processed, waited] = [this.processed, 0];
      if (waited >= NOTICE_AFTER) this.#explainWait();
      const busy = this.containers.filter((container) => isBusy(container.stats()));
      if (waited >= LEFTOVERS.failingFor && busy.length > 0 && busy.every(hasOnlyLeftovers)) return;
      await delay(CHECK_INTERVAL, undefined, { signal }).catch(() => {});
    }
  }

  #explainWait(): void {
    for (const container of this.containers) {
      const stats = container.stats();
      if (!isFailing(stats) || hasOnlyLeftovers(container) || this.#explained.has(container)) continue;
      this.#explained.add(container);
      const { name } = container;
      const outlook = 'Its entries are held until it recovers; SIGINT or SIGTERM gives up.';
      this.logger.warn({ container: name }, `Waiting for ${name} (${stats.lastError?.message}). ${outlook}`);
    }
  }
}

function isBusy(stats: ContainerStats): boolean {
  return isFailing(stats) || stats.inFlight > 0;
}

function hasOnlyLeftovers(container: EventContainer): boolean {
  const { suspects, lastError } = container.stats();
  return !container.grouped && suspects > 0 && suspects <= LEFTOVERS.most && kindOf(lastError) === 'unexplained';
}
