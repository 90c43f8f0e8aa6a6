import type { LoadFilter } from '../persistency/load/load-filter.js';
import { valuesEqual } from '../query/values.js';
import type { Draft } from '../space/store.js';
import type { ColdTier } from './cold/cold-tier.js';
import { entryIn, rowKeyOf } from './cold/rows.js';
import { among, BODY, KEY } from './cold/table.js';
import { slicesOf } from './hot-tier.js';
import type { RolloverSettings } from './options.js';
import type { RolloverDate } from './stats.js';

/** Keeps an initial load from bringing rolled dates back. */
export function coldDatesFilter(cold: ColdTier, { typeName, table, calendar }: RolloverSettings): LoadFilter {
  let reading: Promise<Set<RolloverDate | undefined>> | undefined;
  return {
    name: table,
    async admit(drafts, { types, isWrittenBehind }) {
      if (!drafts.some(({ type }) => type.lineage.includes(typeName))) return drafts;
      const dates = await (reading ??= cold.state().then((state) => new Set(state.dates.map(({ date }) => date))));
      const rolled = drafts.filter(
        ({ type, properties }) => type.lineage.includes(typeName) && dates.has(calendar.dateOf(properties)),
      );
      const dropped = new Set<Draft>(rolled);
      // A source that is written behind has the late writes too, which the cold tier lacks until the next roll.
      for await (const slice of slicesOf(
        rolled.filter(({ type }) => isWrittenBehind(type)),
        500,
      )) {
        const keys = slice.map(({ id }) => rowKeyOf(id));
        const rows = await (await cold.table()).select(among(KEY, keys), [KEY, BODY], [], keys.length);
        const stored = new Map(rows.map((row) => [row[KEY], entryIn(row, types).properties]));
        slice.forEach((draft, place) => {
          if (!valuesEqual(draft.properties, stored.get(keys[place]))) dropped.delete(draft);
        });
      }
      return drafts.filter((draft) => !dropped.has(draft));
    },
  };
}
