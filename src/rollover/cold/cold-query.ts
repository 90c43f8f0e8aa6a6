import { assertComparable, type Selection, type StoredEntry } from '../../space/stores/store.js';
import type { Owners } from '../ownership.js';
import type { RolloverDate } from '../stats.js';
import type { Tiers } from '../tiers.js';
import { filterOf, mayHoldTimeText, sortingOf } from './push-down.js';
import { entryIn } from './rows.js';
import { all, among, BODY, compare, DATE, type Filter, KEY, PENDING, type Row } from '../../connectors/cold-table.js';

/** A statement leaves out no more rows by their keys, and names no more dates. */
export const MOST_KEYS = 2000;
const MOST_DATES = 10_000;
/** A longer result is read in pages. */
const MOST_ROWS = 10_000;
/** With pages as long as batches, a query would follow the freeing of a date to its end. */
const BATCHES_IN_A_PAGE = 4;

/** The rows of which the space has a newer version. */
interface SupersededIds {
  has(key: string): boolean;
  /** Dates that are mostly in memory too, as one that is being freed. */
  readonly busyDates: ReadonlySet<RolloverDate>;
  /** All but those of busyDates dates. */
  readonly keys: readonly string[];
}

/** The part of one query's matches that the database has. */
export class ColdQuery {
  readonly #filter: Filter;
  readonly #isExact: boolean;
  /** The dates that no statement has answered for yet. */
  #dates: readonly RolloverDate[];

  constructor(
    private readonly tiers: Tiers,
    readonly owners: Owners,
    private readonly selection: Selection,
    dates: readonly RolloverDate[],
    private readonly superseded: SupersededIds,
  ) {
    const { filter, isExact } = filterOf(selection.query.condition, owners.state.columns);
    this.#filter = all(compare(PENDING, '<>', owners.spaceId), filter);
    this.#isExact = isExact;
    this.#dates = dates;
  }

  /**
   * Gives `ask` a filter for the matches of as many dates as the database can judge alone.
   * Unless that answers undefined, `rest` leaves those dates out.
   */
  async pushDown<T>(ask: (filter: Filter) => Promise<T | undefined>): Promise<T | undefined> {
    const { busyDates, keys } = this.superseded;
    const dates = this.#dates.filter((date) => !busyDates.has(date));
    if (!this.#isExact || dates.length === 0 || dates.length > MOST_DATES || keys.length > MOST_KEYS) return undefined;
    const answer = await ask(all(among(DATE, dates.map(String)), among(KEY, keys, true), this.#filter));
    if (answer !== undefined) this.#dates = this.#dates.filter((date) => busyDates.has(date));
    return answer;
  }

  /** The first `count` matches in the query's order, of the dates for which the database can tell. */
  async first(count: number): Promise<StoredEntry[]> {
    const { columns } = this.owners.state;
    const order = sortingOf(this.selection.query.orderBy, columns);
    if (!order || count > MOST_ROWS) return [];
    const table = await this.tiers.cold.table();
    const names = order.map(({ column }) => column);
    const rows = await this.pushDown(async (filter) =>
      (await mayHoldTimeText(table, filter, names, columns)) ? undefined : table.select(filter, [BODY], order, count),
    );
    return this.#entriesIn(rows ?? []);
  }

  /** The other matches, a page at a time. The database narrows them down, and the space's evaluator decides. */
  async *rest(): AsyncGenerator<StoredEntry[]> {
    const { cold, settings } = this.tiers;
    for (const date of this.#dates) {
      const size = this.superseded.busyDates.has(date) ? BATCHES_IN_A_PAGE * settings.batchSize : undefined;
      for await (const page of cold.pages(date, this.#filter, [BODY], size)) {
        const rows = page.filter((row) => !this.superseded.has(row[KEY] as string));
        const found = this.#entriesIn(rows).filter(({ properties }) => this.selection.test(properties));
        assertComparable(this.selection, found);
        yield found;
      }
    }
  }

  #entriesIn(rows: readonly Row[]): StoredEntry[] {
    return rows.map((row) => entryIn(row, this.tiers.hot.space.types));
  }
}
