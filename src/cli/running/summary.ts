import { maskSecrets } from '../../config/mask-secrets.js';
import type { Feed } from '../feed/feed.js';
import { counted, entries } from '../wording.js';
import type { ContainerReport, Report, SpaceReport } from './report.js';

const MOST_LISTED = 20;

/** A container or a space has one line, however many processes report on it. */
export function summaryOf(feeds: readonly Feed[], reports: readonly Report[]): string[] {
  const containers = byName(reports.flatMap((report) => report.containers));
  const spaces = byName(reports.flatMap((report) => report.spaces));
  return [...feeds.map(ofFeed), ...containers.flatMap(ofContainer), ...spaces.map(ofSpace)].map(maskSecrets);
}

function byName<Named extends { name: string }>(all: readonly Named[]): Named[][] {
  return [...new Set(all.map(({ name }) => name))].map((name) => all.filter((one) => one.name === name));
}

function ofFeed({ name, source, written, badLines, firstBadLine, lastLine, ended }: Feed): string {
  const first = `${badLines > 1 ? 'the first ' : ''}at line ${firstBadLine}`;
  const skipped = badLines > 0 ? `, and skipped ${counted(badLines, 'bad line')}, ${first}` : '';
  if (ended) return `Fed ${entries(written)} of type ${source.typeName} from ${name}${skipped}.`;
  return `Stopped feeding ${name}${skipped}: lines from ${lastLine + 1} on may be missing.`;
}

function ofContainer(reports: readonly ContainerReport[]): string[] {
  const { name, verb } = reports[0]!;
  const done = entries(reports.reduce((sum, { processed }) => sum + processed, 0));
  const destinations = [...new Set(reports.flatMap(({ destination }) => destination ?? []))].join(', ');
  const parked = [...new Map(reports.flatMap((report) => [...report.parked])).values()];
  const details = parked.slice(0, MOST_LISTED);
  if (parked.length > MOST_LISTED) details.push(`and ${(parked.length - MOST_LISTED).toLocaleString('en-US')} more`);
  details.push(...new Set(reports.flatMap(({ trouble }) => trouble ?? [])));
  return [
    `${name} ${verb} ${done}${destinations && ` to ${destinations}`}; ${parked.length.toLocaleString('en-US')} parked.`,
    ...details.map((line) => `  ${line}`),
  ];
}

function ofSpace(reports: readonly SpaceReport[]): string {
  const { name, home, partitions } = reports[0]!;
  const latest = new Map(reports.map(({ partition, size }) => [partition, size]));
  // A partition's own figure is fresher than a proxy's of the whole space.
  if (latest.size > 1) latest.delete(undefined);
  const size = [...latest.values()].reduce((sum, one) => sum + one, 0);
  const isWhole = latest.has(undefined) || latest.size === partitions;
  const part = isWhole ? '' : `partition ${[...latest.keys()].join(', ')} of `;
  return `${entries(size)} ${size === 1 ? 'remains' : 'remain'} in ${part}the space "${name}"${size === 0 ? '' : `, ${home}`}.`;
}
