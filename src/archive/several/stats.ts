import { sum } from '../../common/collections.js';
import type { ContainerState } from '../../events/containers/container.js';
import type { ArchivePollingContainer, ArchiveStats } from '../archive-container.js';
import type { Progress } from './progress.js';

const MOST_TROUBLED_FIRST: readonly ContainerState[] = [
  'needs-setup',
  'retrying',
  'stopping',
  'running',
  'standing-by',
  'stopped',
];

/** The figures of a container with several archives. An entry counts as processed once, when it leaves. */
export function combineStats(lanes: readonly ArchivePollingContainer[], progress: Progress): ArchiveStats {
  const { left } = progress;
  const archives = Object.fromEntries(lanes.map((lane) => [progress.archiveOf(lane.name), lane.stats()]));
  const all = Object.values(archives);
  const total = (figure: 'parked' | 'suspects' | 'inFlight' | 'consumers' | 'failures') =>
    sum(all, (one) => one[figure]);
  const { lastError, lastErrorAt } = all.toSorted(
    (a, b) => Number(b.lastErrorAt ?? 0) - Number(a.lastErrorAt ?? 0),
  )[0]!;
  return {
    state: MOST_TROUBLED_FIRST.find((state) => all.some((one) => one.state === state))!,
    processed: left.archived + left.letGo,
    ...left,
    parked: total('parked'),
    suspects: total('suspects'),
    inFlight: total('inFlight'),
    consumers: total('consumers'),
    failures: total('failures'),
    lastError,
    lastErrorAt,
    nextAttemptAt: all.flatMap(({ nextAttemptAt }) => nextAttemptAt ?? []).sort((a, b) => +a - +b)[0],
    archives,
  };
}
