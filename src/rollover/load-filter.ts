import type { LoadFilter, LoadingSpace } from '../space/api/load-filter.js';
import { valuesEqual } from '../query/values.js';
import type { Draft } from '../space/stores/store.js';
import type { ColdTier } from './cold/cold-tier.js';
import { entryIn } from './cold/rows.js';
import { among, BODY, KEY, PENDING } from '../connectors/cold-table.js';
import { slicesOf } from './hot-tier.js';
import type { RolloverSettings } from './options.js';
import { spaceIdIn, type Owners, ownersOf } from './ownership.js';

/** Stands for a space that has no id yet, and so no pending row and no restored date. */
const NEW_SPACE = 'new';

/** Keeps an initial load from bringing rolled dates back. */
export function coldDatesFilter(cold: ColdTier, { typeName, table, calendar }: RolloverSettings): LoadFilter {
  let reading: Promise<Owners> | undefined;
  const read = async ({ restored, types }: LoadingSpace) =>
    ownersOf((restored && (await spaceIdIn(restored, types, table))) ?? NEW_SPACE, await cold.state());
  return {
    name: table,
    async admit(drafts, space) {
      if (!drafts.some(({ type }) => type.lineage.includes(typeName))) return drafts;
      const { types, isWrittenBehind } = space;
      const { spaceId, state, cold: dates } = await (reading ??= read(space));
      const rolled = drafts.filter(
        ({ type, properties }) => type.lineage.includes(typeName) && dates.has(calendar.dateOf(properties)!),
      );
      const dropped = new Set<Draft>(rolled);
      const doubtful = rolled.filter(({ type }) => spaceId !== NEW_SPACE || isWrittenBehind(type));
      for await (const slice of slicesOf(doubtful, 500)) {
        const keys = await cold.keysOf(slice, state);
        const rows = await (await cold.table()).select(among(KEY, keys), [KEY, PENDING, BODY], [], keys.length);
        const byKey = new Map(rows.map((row) => [row[KEY], row]));
        slice.forEach((draft, place) => {
          const row = byKey.get(keys[place]);
          // A source that is written behind has the late writes too, which the cold tier lacks until the next roll.
          const isLate =
            isWrittenBehind(draft.type) && !(row && valuesEqual(draft.properties, entryIn(row, types).properties));
          // A roll that was cut short has not handed a pending row over, and this space does not see it.
          if (isLate || row?.[PENDING] === spaceId) dropped.delete(draft);
        });
      }
      return drafts.filter((draft) => !dropped.has(draft));
    },
  };
}
