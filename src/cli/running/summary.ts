import { inspect } from 'node:util';
import { ArchivePollingContainer } from '../../archive/archive-container.js';
import { maskSecrets } from '../../config/mask-secrets.js';
import type { ContainerStats, EventContainer } from '../../events/container.js';
import type { Space } from '../../space/space.js';
import type { ParkedEntry } from '../../space/inbox.js';
import type { Feed } from '../feed/feed.js';
import { counted, entries } from '../wording.js';
import { isFailing } from './workload.js';

const MOST_LISTED = 20;

/** What a container could not get through. It is noted before the unit stops, which closes the space. */
export interface Outcome {
  readonly container: EventContainer;
  readonly stats: ContainerStats;
  readonly parked: readonly ParkedEntry[];
}

export function outcomesOf(containers: readonly EventContainer[]): Promise<Outcome[]> {
  return Promise.all(
    containers.map(async (container) => ({ container, stats: container.stats(), parked: await container.parked() })),
  );
}

export function summaryOf(feeds: readonly Feed[], outcomes: readonly Outcome[], spaces: readonly Space[]) {
  return [...feeds.map(ofFeed), ...outcomes.flatMap(ofContainer), ...spaces.map(ofSpace)].map(maskSecrets);
}

function ofFeed({ name, source, written, badLines, firstBadLine, lastLine, ended }: Feed): string {
  const first = `${badLines > 1 ? 'the first ' : ''}at line ${firstBadLine}`;
  const skipped = badLines > 0 ? `, and skipped ${counted(badLines, 'bad line')}, ${first}` : '';
  if (ended) return `Fed ${entries(written)} of type ${source.typeName} from ${name}${skipped}.`;
  return `Stopped feeding ${name}${skipped}: lines from ${lastLine + 1} on may be missing.`;
}

function ofContainer({ container, stats, parked }: Outcome): string[] {
  const done = entries(container.stats().processed);
  const work =
    container instanceof ArchivePollingContainer ? `archived ${done}${destinationOf(container)}` : `processed ${done}`;
  const lines = [`${container.name} ${work}; ${parked.length.toLocaleString('en-US')} parked.`];
  for (const { typeName, id, attempts, error } of parked.slice(0, MOST_LISTED)) {
    const label = `${typeName} ${typeof id === 'string' ? inspect(id, { maxStringLength: 100 }) : id}`;
    lines.push(`  ${label}, after ${counted(attempts, 'attempt')}: ${error.message}`);
  }
  if (parked.length > MOST_LISTED) lines.push(`  and ${(parked.length - MOST_LISTED).toLocaleString('en-US')} more`);
  if (isFailing(stats)) {
    const what = stats.suspects > 0 ? entries(stats.suspects) : 'it';
    lines.push(`  ${what} kept failing: ${stats.lastError?.message}`);
  }
  return lines;
}

function destinationOf({ archiveHandler }: ArchivePollingContainer): string {
  const { location } = archiveHandler as { location?: unknown };
  return typeof location === 'string' ? ` to ${location}` : '';
}

function ofSpace({ name, size, durable }: Space): string {
  const fate = size === 0 ? '' : durable ? ', on disk' : ', in memory only';
  return `${entries(size)} ${size === 1 ? 'remains' : 'remain'} in the space "${name}"${fate}.`;
}
