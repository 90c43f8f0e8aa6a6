import { setTimeout as delay } from 'node:timers/promises';
import { SpaceUnitError } from '../common/errors.js';
import { checkOptionNames, duration } from '../common/options.js';
import { withTimeout } from '../common/timeout.js';
import { EventContainer } from '../events/containers/container.js';
import type { WorkingBean } from '../kernel/live-beans.js';
import type { ProcessingUnit } from '../unit/processing-unit.js';
import type { UnitGroup } from '../unit/unit-group.js';

/** How long the beans are watched after a timeout, to tell the busy from the idle. */
const OBSERVATION = 250;

/**
 * Resolves when no container has matching work left. After `timeout` milliseconds it rejects instead, and says what is
 * still busy and why.
 */
export async function waitForIdle(unit: ProcessingUnit | UnitGroup, options: { timeout?: number } = {}): Promise<void> {
  const { timeout = 10_000 } = checkOptionNames(options, ['timeout']);
  duration('timeout', timeout);
  if (await endsWithin(timeout, unit.idle())) return;
  const workers = ('units' in unit ? unit.units : [unit]).flatMap((one) => one.workers());
  const busy = (await Promise.all(workers.map(describeIfBusy))).flat();
  const details = busy.length > 0 ? busy : ['Its work ended just afterwards, so a longer timeout may do.'];
  throw new SpaceUnitError([`The unit is not idle after ${timeout} ms.`, ...details].join('\n  '));
}

async function describeIfBusy(worker: WorkingBean): Promise<string[]> {
  const before = worker.activity();
  // For the whole time, since containers that pass an entry round are each idle now and then.
  const [isIdle] = await Promise.all([endsWithin(OBSERVATION, worker.idle()), delay(OBSERVATION)]);
  if (isIdle && worker.activity() === before) return [];
  if (!(worker.instance instanceof EventContainer)) return [`${worker.name} has work left.`];
  const { state, processed, inFlight, failures, lastError } = worker.instance.stats();
  const failing = failures > 0 ? `, ${failures} failed calls, the last with: ${lastError?.message}` : '';
  return [`${worker.instance.name} (${state}): ${inFlight} in flight, ${processed} handled${failing}`];
}

function endsWithin(milliseconds: number, work: Promise<void>): Promise<boolean> {
  const ended = work.then(() => true);
  return withTimeout(milliseconds, ended, () => false);
}
