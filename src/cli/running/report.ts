import { setTimeout as delay } from 'node:timers/promises';
import { inspect } from 'node:util';
import { ArchivePollingContainer } from '../../archive/archive-container.js';
import { messageOf, SpaceUnitError } from '../../common/errors.js';
import type { Logger } from '../../common/logger.js';
import type { EventContainer } from '../../events/container.js';
import { EmbeddedSpace } from '../../space/embedded-space.js';
import type { ParkedEntry } from '../../space/inbox.js';
import type { Space } from '../../space/space.js';
import type { ProcessingUnit } from '../../unit/processing-unit.js';
import { spacesOf } from '../../unit/feed/target.js';
import { logFailure } from '../log.js';
import { counted, entries } from '../wording.js';
import { isFailing } from './workload.js';

/** How long a grid that does not answer can hold up a report, in milliseconds. */
const LONGEST_WAIT = 10_000;

/** What one process did and left behind, as plain data that can be sent to a supervisor. */
export interface Report {
  /** Whether it stopped without an error. */
  readonly clean: boolean;
  readonly containers: readonly ContainerReport[];
  readonly spaces: readonly SpaceReport[];
}

export interface ContainerReport {
  readonly name: string;
  readonly verb: 'archived' | 'processed';
  readonly destination: string | undefined;
  readonly processed: number;
  /** A line on each parked entry, by its type and id. */
  readonly parked: ReadonlyMap<string, string>;
  readonly trouble: string | undefined;
}

export interface SpaceReport {
  readonly name: string;
  readonly size: number;
  readonly home: 'in memory only' | 'on disk' | 'on the grid';
  /** The one partition that `size` is of, if there are several. */
  readonly partition: number | undefined;
  readonly partitions: number;
}

export async function stopAndReport(
  unit: ProcessingUnit,
  containers: readonly EventContainer[],
  onGrid: boolean,
  logger: Logger,
): Promise<Report> {
  const spaces = spacesOf(unit);
  // Stopping closes the spaces, so they are asked first. Any call to a grid brings the size up to date.
  const [unfinished] = await Promise.all([
    Promise.all(containers.map(unfinishedOf)),
    Promise.allSettled(spaces.map(async (space) => promptly(space.storeFor(false).learnTypes?.()))),
  ]);
  let clean = true;
  await unit.stop().catch((error: unknown) => {
    clean = false;
    logFailure(error, logger);
  });
  return {
    clean,
    containers: containers.map((container, at) => ({ ...workOf(container), ...unfinished[at]! })),
    spaces: spaces.map((space) => reportOf(space, onGrid)),
  };
}

async function unfinishedOf(container: EventContainer): Promise<Pick<ContainerReport, 'parked' | 'trouble'>> {
  const stats = container.stats();
  const what = stats.suspects > 0 ? entries(stats.suspects) : 'it';
  const trouble = isFailing(stats) ? `${what} kept failing: ${stats.lastError?.message}` : undefined;
  try {
    return { parked: new Map((await promptly(container.parked())).map(lineOf)), trouble };
  } catch (error) {
    return { parked: new Map(), trouble: `its parked entries could not be listed: ${messageOf(error)}` };
  }
}

function lineOf({ typeName, id, attempts, error }: ParkedEntry): [string, string] {
  const label = `${typeName} ${typeof id === 'string' ? inspect(id, { maxStringLength: 100 }) : id}`;
  return [`${typeName} ${typeof id} ${id}`, `${label}, after ${counted(attempts, 'attempt')}: ${error.message}`];
}

function workOf(container: EventContainer): Omit<ContainerReport, 'parked' | 'trouble'> {
  const archives = container instanceof ArchivePollingContainer;
  const { location } = (archives ? container.archiveHandler : {}) as { location?: unknown };
  return {
    name: container.name,
    verb: archives ? 'archived' : 'processed',
    destination: typeof location === 'string' ? location : undefined,
    processed: container.stats().processed,
  };
}

function reportOf(space: Space, onGrid: boolean): SpaceReport {
  const { name, size, durable, partitions } = space;
  const partition = space instanceof EmbeddedSpace && partitions > 1 ? space.instance : undefined;
  return { name, size, partition, partitions, home: onGrid ? 'on the grid' : durable ? 'on disk' : 'in memory only' };
}

function promptly<T>(answer: Promise<T> | T): Promise<T> {
  const tooLate = delay(LONGEST_WAIT, undefined, { ref: false }).then(() => {
    throw new SpaceUnitError('the grid does not answer');
  });
  return Promise.race([answer, tooLate]);
}
