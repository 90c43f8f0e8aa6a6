import { setTimeout as delay } from 'node:timers/promises';
import { sum } from '../common/collections.js';
import type { ContainerStats, EventContainer } from '../events/containers/container.js';
import { NotifyContainer } from '../events/containers/notify-container.js';
import { WriteBehindContainer } from '../persistency/write-behind.js';
import { SourceContainer } from '../sources/source-container.js';

/** How often a drain looks at the clock and at a container's state, in milliseconds. */
const RECHECK = 20;

export interface WindDownOptions {
  readonly onGrid: boolean;
  /** Whether a container that is failing gets its shutdown-timeout to recover. */
  readonly waitsForRetries: boolean;
  /** The containers of the units that were started with this one. */
  readonly neighbours: readonly EventContainer[];
}

export function isFailing({ state }: ContainerStats): boolean {
  return state === 'retrying' || state === 'needs-setup';
}

/**
 * Stops containers. Those whose work would end with the process drain it first, together, since one's output can be
 * another's input. Resolves to the figures that each had when it was told to stop.
 */
export async function windDown(
  containers: readonly EventContainer[],
  { onGrid, waitsForRetries, neighbours }: WindDownOptions,
): Promise<Map<EventContainer, ContainerStats>> {
  const last = new Map<EventContainer, ContainerStats>();
  const stop = (container: EventContainer): Promise<void> => {
    last.set(container, container.stats());
    return container.stop();
  };
  // A space drains and stops its own write-behind, after the destroy methods that may still write to it.
  const own = containers.filter((container) => !(container instanceof WriteBehindContainer));
  const isVolatile = (one: EventContainer): boolean =>
    // A source would go on adding to what is being drained.
    !(one instanceof SourceContainer) &&
    // On a grid other processes go on writing, so a notify container might never run out of work.
    (!one.gigaSpace.space.durable || (one instanceof NotifyContainer && !onGrid));
  const volatile = own.filter(isVolatile);
  // What the units that stop later have yet to do may end in another unit's space, as work for these.
  const suppliers = volatile.some(({ gigaSpace: { space } }) => space.origin !== space) ? neighbours : [];
  await Promise.allSettled(own.filter((container) => !volatile.includes(container)).map(stop));
  await drain([...volatile, ...suppliers.filter(isVolatile)], waitsForRetries);
  await Promise.allSettled(volatile.map(stop));
  return last;
}

/** Resolves when each container is idle, twice with nothing done in between, or has used up its shutdown-timeout. */
async function drain(containers: readonly EventContainer[], waitsForRetries: boolean): Promise<void> {
  const began = performance.now();
  const awaited = new Set(containers);
  const activity = (): number => sum([...awaited], (container) => container.activity);
  const isGivenUp = (container: EventContainer): boolean =>
    performance.now() - began >= container.shutdownTimeout || (!waitsForRetries && isFailing(container.stats()));

  async function settle(container: EventContainer): Promise<void> {
    const idle = container.idle().then(() => true);
    while (!isGivenUp(container)) if (await Promise.race([idle, delay(RECHECK, false)])) return;
    awaited.delete(container);
  }

  for (let quietPasses = 0; quietPasses < Math.min(awaited.size, 2);) {
    const [size, before] = [awaited.size, activity()];
    await Promise.all([...awaited].map(settle));
    quietPasses = awaited.size === size && activity() === before ? quietPasses + 1 : 0;
  }
}
