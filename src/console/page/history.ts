import type { ContainerStatus, Status } from '../api-types.js';

/** How much the charts show at most, in milliseconds. */
export const LONGEST_SPAN = 300_000;

interface Point {
  readonly time: number;
  readonly rate: number | null;
  readonly backlog: number | null;
  /** The mean time of the latest batches, in milliseconds. */
  readonly batchTime: number | null;
  readonly from: ContainerStatus;
}

/** What each container has done since the page was opened. */
export class History {
  readonly #points = new Map<string, Point[]>();

  add(status: Status): void {
    const time = Date.parse(status.time);
    for (const now of status.containers.flatMap((one) => [one, ...(one.archives ?? [])])) {
      const points = this.of(now.name).filter((point) => point.time >= time - LONGEST_SPAN && point.time < time);
      const last = points.at(-1);
      // Counters begin again when a process does.
      const rate =
        last && now.processed >= last.from.processed
          ? (1000 * (now.processed - last.from.processed)) / (time - last.time)
          : null;
      const batches = now.batches - (last?.from.batches ?? 0);
      const seconds = now.batchSeconds - (last?.from.batchSeconds ?? 0);
      const batchTime = batches > 0 && seconds >= 0 ? (1000 * seconds) / batches : (last?.batchTime ?? null);
      this.#points.set(now.name, [...points, { time, rate, backlog: now.backlog, batchTime, from: now }]);
    }
  }

  of(container: string): readonly Point[] {
    return this.#points.get(container) ?? [];
  }
}
