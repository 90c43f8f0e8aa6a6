import { groupBy, sum } from '../../common/collections.js';
import { counted, withCommas } from '../../common/counted.js';
import { maskSecrets } from '../../config/mask-secrets.js';
import { addLedgers, type LedgerLine } from '../../space/stores/ledger.js';
import { describeStranded, type Stranded } from '../../unit/stranded/stranded.js';
import type { Feed } from '../feed/feed.js';
import { entries, ledgerSum, unseenBy } from '../wording.js';
import type { ContainerReport, Report, SpaceReport } from './report.js';

const MOST_LISTED = 20;

/** A container or a space has one line, however many processes report on it. */
export function summaryOf(feeds: readonly Feed[], reports: readonly Report[]): string[] {
  const containers = byName(containersIn(reports));
  const spaces = byName(reports.flatMap((report) => report.spaces));
  const lines = [
    ...feeds.flatMap(({ summary }) => summary),
    ...containers.flatMap(ofContainer),
    ...spaces.flatMap(ofSpace),
  ];
  return [...lines, ...strandedIn(reports).map(describeStranded)].map(maskSecrets);
}

/** Where two units have a container of one name, the unit's name goes before it. */
function containersIn(reports: readonly Report[]): ContainerReport[] {
  const all = reports.flatMap(({ unit, containers }) => containers.map((one) => ({ ...one, unit })));
  const isShared = ({ name, unit }: (typeof all)[number]) => all.some((one) => one.name === name && one.unit !== unit);
  return all.map((one) => (isShared(one) ? { ...one, name: `${one.unit}/${one.name}` } : one));
}

/** Added up over the partitions, each as its latest process found it. */
function strandedIn(reports: readonly Report[]): Stranded[] {
  const keyOf = ({ kind, name, space }: Stranded): string => JSON.stringify([kind, name, space]);
  const all = reports.flatMap(({ stranded }) => stranded);
  const latest = new Map(all.map((one) => [`${one.partition}${keyOf(one)}`, one])).values();
  const groups = [...groupBy(latest, keyOf).values()];
  return groups.map((parts) => ({ ...parts.at(-1)!, entries: sum(parts, (one) => one.entries) }));
}

function byName<Named extends { name: string }>(all: readonly Named[]): Named[][] {
  return [...groupBy(all, ({ name }) => name).values()];
}

function ofContainer(reports: readonly ContainerReport[]): string[] {
  const { name, verb } = reports[0]!;
  const total = (figure: 'done' | 'letGo' | 'missed'): number => sum(reports, (one) => one[figure]);
  const done = entries(total('done'));
  const destinations = [...new Set(reports.flatMap(({ destination }) => destination ?? []))].join(', ');
  const parked = [...new Map(reports.flatMap((report) => [...report.parked])).values()];
  const details = parked.slice(0, MOST_LISTED);
  if (parked.length > MOST_LISTED) details.push(`and ${withCommas(parked.length - MOST_LISTED)} more`);
  details.push(...new Set(reports.flatMap(({ trouble }) => trouble ?? [])));
  details.push(...unseenBy({ letGo: total('letGo'), missed: total('missed') }));
  const dropped = reports.flatMap((report) => report.dropped);
  if (dropped.length > 0) details.push(`lost at the stop: ${dropped.join(', ')}`);
  return [
    `${name} ${verb} ${done}${destinations && ` to ${destinations}`}; ${withCommas(parked.length)} parked.`,
    ...details.map((line) => `  ${line}`),
  ];
}

function ofSpace(reports: readonly SpaceReport[]): string[] {
  const { name, home, partitions } = reports[0]!;
  const latest = new Map(reports.map((report) => [report.partition, report]));
  // A partition's own figure is fresher than a proxy's of the whole space.
  if (latest.size > 1) latest.delete(undefined);
  const size = sum([...latest.values()], (one) => one.size);
  const isWhole = latest.has(undefined) || latest.size === partitions;
  const part = isWhole ? '' : `partition ${[...latest.keys()].join(', ')} of `;
  const ledgers = [...latest.values()].map(({ ledger }) => ledger);
  const backlogs = byName([...latest.values()].flatMap((report) => report.backlogs));
  const backlogsOf = ({ typeName }: LedgerLine) =>
    Object.fromEntries(
      backlogs
        .filter(([first]) => first!.typeName === typeName)
        .map((parts) => [parts[0]!.name, sum(parts, (one) => one.entries)]),
    );
  const ledger = ledgers.includes(undefined)
    ? ['its ledger could not be read']
    : addLedgers(ledgers.flatMap((lines) => lines!)).map((line) => ledgerSum(line.typeName, line, backlogsOf(line)));
  const remaining = `${entries(size)} ${size === 1 ? 'remains' : 'remain'} in ${part}the space "${name}"${size === 0 ? '' : `, ${home}`}.`;
  const unwritten = sum([...latest.values()], (one) => one.unwritten);
  const changes = unwritten > 0 ? [`${counted(unwritten, 'change')} yet to be written behind`] : [];
  return [remaining, ...[...ledger, ...changes].map((line) => `  ${line}`)];
}
