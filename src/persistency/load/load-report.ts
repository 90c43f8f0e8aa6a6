import { getOrAdd } from '../../common/collections.js';
import { counted } from '../../common/counted.js';
import type { Space } from '../../space/api/space.js';

const PROGRESS_INTERVAL = 2000;

/** Why rows were left out, by the name of their count in a report. */
const LOSSES = {
  withoutId: 'without an id',
  withoutRouting: 'without a routing value',
  duplicates: 'whose id was there already',
} as const;

export type Loss = keyof typeof LOSSES;

/** What became of the rows that a source gave. */
export interface LoadReport extends Readonly<Record<Loss, number>> {
  readonly loaded: number;
  /** Rows that arrived, and belong to other partitions. */
  readonly elsewhere: number;
  /** Rows in whose place a data directory has kept an entry of the application's, or a parked one. */
  readonly kept: number;
  readonly milliseconds: number;
}

const rows = (count: number): string => counted(count, 'row');

/** Counts a load's rows, and logs its progress and its end. */
export class LoadCounter {
  loaded = 0;
  elsewhere = 0;
  kept = 0;
  readonly #losses = new Map<string, Record<Loss, number>>();
  readonly #start = performance.now();
  readonly #timer = setInterval(() => this.#log('is loading:'), PROGRESS_INTERVAL).unref();

  constructor(
    private readonly space: Space,
    private readonly source: string,
  ) {}

  lose(typeName: string, loss: Loss): void {
    getOrAdd(this.#losses, typeName, () => ({ withoutId: 0, withoutRouting: 0, duplicates: 0 }))[loss]++;
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  finish(): LoadReport {
    const { name, logger } = this.space;
    const total = { withoutId: 0, withoutRouting: 0, duplicates: 0 };
    for (const [type, counts] of this.#losses) {
      const losses = (Object.keys(LOSSES) as Loss[]).filter((loss) => counts[loss] > 0);
      for (const loss of losses) total[loss] += counts[loss];
      const list = losses.map((loss) => `${rows(counts[loss])} ${LOSSES[loss]}`).join(', ');
      logger.warn({ space: name, type, ...counts }, `The space "${name}" has left out rows of ${type}: ${list}`);
    }
    this.#log('has loaded');
    const { loaded, elsewhere, kept } = this;
    if (kept > 0) logger.info({ space: name, kept }, `The space "${name}" keeps its own version of ${rows(kept)}`);
    return { loaded, elsewhere, kept, ...total, milliseconds: performance.now() - this.#start };
  }

  #log(what: string): void {
    const { name, logger } = this.space;
    const rate = Math.round((this.loaded * 1000) / (performance.now() - this.#start));
    const message = `The space "${name}" ${what} ${rows(this.loaded)} from ${this.source}, ${rows(rate)} a second`;
    logger.info({ space: name, rows: this.loaded, rowsPerSecond: rate }, message);
  }
}
