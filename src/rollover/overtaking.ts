import { all, among, BODY, compare, KEY, PENDING } from '../connectors/cold-table.js';
import { GridUnavailableError } from '../space/errors.js';
import type { StoredEntry } from '../space/stores/store.js';
import { rowKeyOf, entryIn } from './cold/rows.js';
import { slicesOf } from './hot-tier.js';
import type { Owners } from './ownership.js';
import type { Tiers } from './tiers.js';

const LOOKUP_SIZE = 500;

/**
 * Runs a query over both tiers, and tells whether a write overtook it: one that came after it began, and reached the
 * database before it ended. The query may then have met that entry under its old date and under its new one.
 */
export async function detectOvertaking<T>({ hot, cold, settings }: Tiers, owners: Owners, query: () => Promise<T>) {
  const { store } = hot;
  const firstWrites = new Map<string, StoredEntry>();
  const unsubscribe = store.subscribe(({ after }) => {
    if (!after?.type.lineage.includes(settings.typeName)) return;
    const date = settings.calendar.dateOf(after.properties)!;
    if (!owners.cold.has(date)) return;
    const key = rowKeyOf(date, after.id);
    if (!firstWrites.has(key)) firstWrites.set(key, after);
  });
  let result: T;
  try {
    await store.caughtUp();
    const lapses = store.onGrid && store.lapses;
    result = await query();
    await store.caughtUp();
    if (store.onGrid && store.lapses !== lapses)
      throw new GridUnavailableError('The connection to the grid was lost during the query');
  } finally {
    unsubscribe();
  }
  for await (const entries of slicesOf([...firstWrites.values()], LOOKUP_SIZE)) {
    const keys = await cold.keysOf(entries, owners.state);
    const firstStamps = new Map(keys.map((key, place) => [key, entries[place]!.stamp]));
    const visible = all(among(KEY, keys), compare(PENDING, '<>', owners.spaceId));
    for (const row of await (await cold.table()).select(visible, [KEY, BODY], [], keys.length)) {
      if (entryIn(row, hot.space.types).stamp >= firstStamps.get(row[KEY] as string)!)
        return { result, isOvertaken: true };
    }
  }
  return { result, isOvertaken: false };
}
