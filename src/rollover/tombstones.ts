import { all, among, compare, KEY, PENDING } from '../connectors/cold-table.js';
import type { Departure, DepartureLog, Way } from '../space/stores/departures.js';
import type { ColdTier } from './cold/cold-tier.js';
import { rowKeyOf } from './cold/rows.js';
import type { HotTier } from './hot-tier.js';
import type { Checkpoint } from './move-lock.js';
import type { RolloverSettings } from './options.js';
import type { Owners } from './ownership.js';
import type { RolloverDate } from './stats.js';

/** Marks the row of a restored entry that another date's has replaced. It is no space's id, so the row counts for all. */
const KEPT = 'kept';

/**
 * What the space has recorded of the entries that left a rolled date, other than by a roll. One that was removed hides
 * its row. One that an entry of another date has replaced keeps it. The date's next move makes the rows agree.
 */
export class Tombstones {
  constructor(
    private readonly hot: HotTier,
    private readonly cold: ColdTier,
    private readonly settings: RolloverSettings,
  ) {}

  /** A restored date needs no record of removals, as its roll deletes each row that it has no word of. */
  async watch({ state, cold }: Owners, earlier: 'kept' | 'replaced'): Promise<void> {
    if (state.dates.length === 0) return;
    const { calendar } = this.settings;
    const ranges = calendar
      .rangesOf(state.dates.map(({ date }) => date))
      .map(({ date, low, high }) => ({ low, high, removals: cold.has(date) }));
    await Promise.all(this.#logs.map((log) => log.watch(this.hot.type, calendar.path, ranges, earlier)));
  }

  /** The entries that were removed, whose rows may still be there. */
  async removed(): Promise<Departure[]> {
    const found: Departure[] = [];
    for (const log of this.#logs) for await (const page of log.read(this.hot.type, 'removed')) found.push(...page);
    return found;
  }

  /** Deletes the rows of a date's removed entries. That of an id which is back in memory is left for the roll to replace. */
  deleteRows(date: RolloverDate, { state }: Owners, checkpoint: Checkpoint): Promise<void> {
    return this.#settle('removed', date, async (departures) => {
      const present = await this.hot.byIds(departures.map(({ id }) => id));
      const back = new Set(present.filter((entry) => this.#dateOf(entry) === date).map(({ id }) => rowKeyOf(date, id)));
      const gone = departures.filter(({ id }) => !back.has(rowKeyOf(date, id)));
      const keys = await this.cold.keysOf(gone, state);
      await checkpoint();
      if (keys.length > 0) await (await this.cold.table()).remove(among(KEY, keys));
    });
  }

  /** Makes the rows of a date's replaced entries count again. On its first roll they were mere copies, and do not. */
  keepRows(date: RolloverDate, { state, spaceId }: Owners, checkpoint: Checkpoint): Promise<void> {
    return this.#settle('replaced', date, async (departures) => {
      if (!state.dates.some((one) => one.date === date && one.wasRestored)) return;
      const keys = await this.cold.keysOf(departures, state);
      await checkpoint();
      await (await this.cold.table()).setPending(all(among(KEY, keys), compare(PENDING, '=', spaceId)), KEPT);
    });
  }

  /** The dates that have records. */
  async dates(): Promise<RolloverDate[]> {
    const dates = new Set<RolloverDate | undefined>();
    for (const way of ['removed', 'replaced'] as const) {
      for (const log of this.#logs) {
        for await (const page of log.read(this.hot.type, way)) for (const one of page) dates.add(this.#dateOf(one));
      }
    }
    return [...dates].filter((date) => date !== undefined);
  }

  async #settle(way: Way, date: RolloverDate, apply: (departures: Departure[]) => Promise<void>): Promise<void> {
    for (const log of this.#logs) {
      for await (const page of log.read(this.hot.type, way)) {
        const departures = page.filter((one) => this.#dateOf(one) === date);
        if (departures.length === 0) continue;
        await apply(departures);
        await log.forget(way, departures);
      }
    }
  }

  get #logs(): DepartureLog[] {
    const { store } = this.hot;
    return store.onGrid ? store.partitions.map(({ departures }) => departures) : [store.departures];
  }

  #dateOf({ properties }: Pick<Departure, 'properties'>): RolloverDate | undefined {
    return this.settings.calendar.dateOf(properties);
  }
}
