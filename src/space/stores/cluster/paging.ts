import { isArranged } from '../../api/template.js';
import { arrange } from '../arrange.js';
import { assertComparable, type FindCall, type GridStore, type Selection, type StoredEntry } from '../store.js';
import type { PartitionStore } from './partition-store.js';

/** So many entries are read in one go, which lets an index find the first few of an order. */
const FEW = 100;
const PAGE_ENTRIES = 2000;
const PAGE_BYTES = 2 * 2 ** 20;

/** An entry with only those of its properties that decide its place in a result. */
interface Placeholder extends StoredEntry {
  readonly store: PartitionStore;
}

/** `GridStore.pages` of `whole`, for a selection whose matches are in these of its partitions. */
export async function* pagesOf(
  whole: GridStore,
  stores: readonly PartitionStore[],
  selection: Selection,
  call: FindCall,
): AsyncGenerator<readonly StoredEntry[], void> {
  const { offset, limit, orderBy, groupBy } = selection.query;
  const end = offset + Math.min(call.max, limit);
  if (end <= FEW && groupBy.length === 0) return yield* [await whole.find(selection, call)];
  const opened = await Promise.all(stores.map((store) => store.openPages(selection, call)));
  const sources = opened.flatMap((tables, place) => tables.map((pages) => ({ pages, store: stores[place]! })));
  if (selection.fifo || orderBy.length + groupBy.length > 0) return yield* arranged(sources, selection, call, end);
  let passed = 0;
  for (const { pages } of sources) {
    for await (const page of pages) {
      const wanted = page.slice(0, end - passed);
      assertComparable(selection, wanted);
      yield wanted.slice(Math.max(0, offset - passed));
      if ((passed += page.length) >= end) return;
    }
  }
}

/** The same matches, without an order that has no bearing on which they are. */
export function inAnyOrder(selection: Selection): Selection {
  const query = { ...selection.query, orderBy: [] };
  return isArranged(query) ? selection : { ...selection, query, fifo: false };
}

export async function countPages(pages: AsyncIterable<readonly StoredEntry[]>): Promise<number> {
  let count = 0;
  for await (const { length } of pages) count += length;
  return count;
}

/** Arranges placeholders, and then reads their entries again. */
async function* arranged(
  sources: readonly { pages: AsyncIterable<StoredEntry[]>; store: PartitionStore }[],
  selection: Selection,
  call: FindCall,
  end: number,
): AsyncGenerator<readonly StoredEntry[], void> {
  const { query } = selection;
  const isGrouped = query.groupBy.length > 0;
  const names = [...query.groupBy, ...query.orderBy.map(({ path }) => path)].map(({ steps }) => steps[0] as string);
  const order = { ...selection, faultIn: undefined };
  // Which entry stands for its group is decided before the sorting, so every group is kept until the end.
  const interim = { ...order, query: { ...query, offset: 0, orderBy: isGrouped ? [] : query.orderBy } };
  let kept: StoredEntry[] = [];
  let pruneAt = isGrouped ? PAGE_ENTRIES : 2 * end;
  for (const { pages, store } of sources) {
    for await (const page of pages) {
      if (isGrouped) assertComparable(selection, page);
      for (const entry of page) kept.push(placeholderOf(entry, names, store));
      if (kept.length < pruneAt) continue;
      kept = arrange(kept, interim, isGrouped ? Infinity : end);
      pruneAt = Math.max(pruneAt, 2 * kept.length);
    }
  }
  for (const page of inPages(arrange(kept, order, end) as Placeholder[])) {
    const current = new Map<StoredEntry, StoredEntry | undefined>();
    const reads = [...new Set(page.map(({ store }) => store))].map(async (store) => {
      const own = page.filter((placeholder) => placeholder.store === store);
      (await store.reread(own, call)).forEach((entry, place) => current.set(own[place]!, entry));
    });
    await Promise.all(reads);
    const found = page.flatMap((one) => current.get(one) ?? []).filter(({ properties }) => selection.test(properties));
    assertComparable(selection, found);
    yield found;
  }
}

function placeholderOf(entry: StoredEntry, names: readonly string[], store: PartitionStore): Placeholder {
  const { type, id, sequence, bytes } = entry;
  const properties = Object.fromEntries(
    names.filter((name) => Object.hasOwn(entry.properties, name)).map((name) => [name, entry.properties[name]]),
  );
  return { type, id, sequence, bytes, properties, store } as Placeholder;
}

function* inPages(all: readonly Placeholder[]): Generator<Placeholder[]> {
  for (let start = 0, end = 0, bytes = 0; end < all.length;) {
    bytes += all[end++]!.bytes;
    if (bytes < PAGE_BYTES && end - start < PAGE_ENTRIES && end < all.length) continue;
    yield all.slice(start, end);
    [start, bytes] = [end, 0];
  }
}
