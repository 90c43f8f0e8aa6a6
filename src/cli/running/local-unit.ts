import { setTimeout as delay } from 'node:timers/promises';
import { sum } from '../../common/collections.js';
import type { Logger } from '../../common/logger.js';
import { type ContainerStats, EventContainer } from '../../events/containers/container.js';
import { Mirror } from '../../persistency/mirror/mirror.js';
import { EmbeddedSpace } from '../../space/api/embedded-space.js';
import { GigaSpace } from '../../space/api/giga-space.js';
import { targetOf } from '../../unit/feed/target.js';
import type { ProcessingUnit } from '../../unit/processing-unit.js';
import { isFailing } from '../../unit/wind-down.js';
import type { Deployment } from './deployment.js';
import { type Report, stopAndReport } from './report.js';

const CHECK_INTERVAL = 250;
/** A wait for a failing container is explained once it has lasted this long, in milliseconds. */
const NOTICE_AFTER = 2000;
/**
 * Unknown errors could go on for ever. A container is given up on once they have lasted so many milliseconds with no success:
 * `allTried` if each of its entries has been tried alone, and otherwise `inAnyCase` and so many calls.
 */
const STALL_LIMIT = { allTried: 10_000, inAnyCase: 60_000, calls: 10 };

export function containersOf(unit: ProcessingUnit): EventContainer[] {
  return unit.all(EventContainer).flatMap(({ parts }) => parts);
}

/** The containers at work in this process. */
export class LocalWork {
  readonly #explained = new Set<EventContainer>();

  constructor(
    private readonly owner: { idle(): Promise<void> },
    readonly containers: readonly EventContainer[],
    private readonly logger: Logger,
  ) {}

  get processed(): number {
    return sum(this.containers, (container) => container.stats().processed);
  }

  /** Resolves when no container, or none of `only`, has matching work, those that have stalled aside, or when `signal` aborts. */
  async drained(signal: AbortSignal, only?: readonly EventContainer[]): Promise<void> {
    const over = new AbortController();
    const ended = AbortSignal.any([signal, over.signal]);
    const idle = only ? Promise.all(only.map((container) => container.idle())) : this.owner.idle();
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

/** A unit in this process: all of it, or on a grid one instance. */
export class LocalUnit extends LocalWork implements Deployment {
  readonly isWhole: boolean;

  constructor(readonly unit: ProcessingUnit) {
    super(unit, containersOf(unit), unit.settings.logger);
    this.isWhole = unit.settings.clusterInfo.numberOfInstances === 1;
  }

  get activity(): number {
    return sum(this.unit.workers(), (worker) => worker.activity());
  }

  get isPrimary(): boolean {
    // A mirror has one partition, so each further instance of its unit would wait for ever to be a primary.
    return this.unit.all(EmbeddedSpace).find((space) => !(space instanceof Mirror))?.mode !== 'backup';
  }

  async targetOf(typeName: string): Promise<GigaSpace> {
    return targetOf([this.unit], typeName);
  }

  async stop(): Promise<Report[]> {
    return [await stopAndReport(this.unit, this.containers)];
  }
}

function isBusy(stats: ContainerStats): boolean {
  return isFailing(stats) || stats.inFlight > 0;
}

function hasStalled({ stall }: EventContainer): boolean {
  if (stall?.hasTriedAll) return stall.duration >= STALL_LIMIT.allTried;
  return stall !== undefined && stall.duration >= STALL_LIMIT.inAnyCase && stall.calls >= STALL_LIMIT.calls;
}
