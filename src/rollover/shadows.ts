import type { EntryId } from '../space/entry-metadata.js';
import type { Change, StoredEntry } from '../space/store.js';
import { Turns } from '../space/valkey/turns.js';
import { rowKeyOf } from './cold/rows.js';
import { among, DATE, KEY, PENDING } from './cold/table.js';
import { EVERYTHING, slicesOf } from './hot-tier.js';
import type { RolloverDate } from './stats.js';
import type { Tiers } from './tiers.js';

const LOOKUP_SIZE = 500;
/** With more than this waiting, it stops listening, and starts from the space's entries when it is next asked. */
const MOST_ARRIVALS = 1_000_000;

type Arrival = readonly [id: EntryId, date: RolloverDate | undefined];

/**
 * Knows which entries in memory have a cold row under another date, since an id is one entry wherever it is.
 * Only a write can bring that about, so it looks each written id up once, when a query needs the cold tier.
 */
export class Shadows {
  readonly #ids = new Map<string, EntryId>();
  readonly #turns = new Turns<0>();
  #arrivals: Arrival[] = [];
  #unsubscribe: (() => void) | undefined;
  /** The store's count of lapses, as of which nothing has been missed. */
  #completeAt: number | undefined;

  constructor(private readonly tiers: Tiers) {}

  /** By row key. It has all that were written before this call, and some that have left since. */
  ids(memory: string): Promise<ReadonlyMap<string, EntryId>> {
    return this.#turns.run(0, async () => {
      const { hot } = this.tiers;
      const { store } = hot;
      this.#unsubscribe ??= store.subscribe((change) => this.#hear(change));
      await store.caughtUp?.();
      const lapses = store.lapses ?? 0;
      const isComplete = this.#completeAt === lapses;
      const arrivals = this.#arrivals.splice(0);
      const subscription = this.#unsubscribe;
      this.#completeAt = undefined;
      if (isComplete) for await (const slice of slicesOf(arrivals, LOOKUP_SIZE)) await this.#lookUp(slice, memory);
      else {
        for await (const entries of hot.batches(hot.selection(EVERYTHING), LOOKUP_SIZE)) {
          await this.#lookUp(entries.map(this.#arrivalOf), memory);
        }
      }
      if (subscription && this.#unsubscribe === subscription) this.#completeAt = lapses;
      return new Map(this.#ids);
    });
  }

  /** For ids that have left memory, while no query runs that could have seen them there. */
  forget(keys: Iterable<string>): void {
    for (const key of keys) this.#ids.delete(key);
  }

  close(): void {
    this.#unsubscribe?.();
    [this.#unsubscribe, this.#completeAt, this.#arrivals] = [undefined, undefined, []];
  }

  readonly #arrivalOf = ({ id, properties }: StoredEntry): Arrival => [
    id,
    this.tiers.settings.calendar.dateOf(properties),
  ];

  #hear({ before, after }: Change): void {
    if (!after?.type.lineage.includes(this.tiers.settings.typeName)) return;
    const arrival = this.#arrivalOf(after);
    if (before && this.#arrivalOf(before)[1] === arrival[1]) return;
    if (this.#arrivals.push(arrival) > MOST_ARRIVALS) this.close();
  }

  async #lookUp(arrivals: readonly Arrival[], memory: string): Promise<void> {
    const keys = arrivals.map(([id]) => rowKeyOf(id));
    const rows = await (await this.tiers.cold.table()).select(among(KEY, keys), [KEY, DATE, PENDING], [], keys.length);
    const dates = new Map(rows.filter((row) => row[PENDING] !== memory).map((row) => [row[KEY], row[DATE]]));
    arrivals.forEach(([id, date], place) => {
      const key = keys[place]!;
      if (dates.has(key) && dates.get(key) !== String(date)) this.#ids.set(key, id);
    });
  }
}
