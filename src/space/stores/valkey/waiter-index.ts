import type { EntryId } from '../../../query/ids.js';
import { readerOf } from '../../../query/path.js';
import { equalitiesOf } from '../../../query/plan.js';
import type { Sought } from '../cluster/partition-store.js';
import type { StoredEntry } from '../store.js';
import { idKeyOf, sortKeyOf } from './sort-key.js';

/** The waiters whose conditions pin the same paths, by the values that they pin them to. */
interface Shape<Waiter> {
  readonly keyOf: (entry: StoredEntry) => string;
  readonly buckets: Map<string, Set<Waiter>>;
}

/** Finds the waiters that an entry may match, without a look at those that want another id or other values. */
export class WaiterIndex<Waiter> {
  readonly #shapes = new Map<string, Shape<Waiter>>();

  /** Returns the way to remove it. */
  add(sought: Sought, waiter: Waiter): () => void {
    const { name, keys, keyOf } = 'ids' in sought ? byIds(sought.ids) : byValues(equalitiesOf(sought.query.condition));
    const shape = this.#shapes.get(name) ?? { keyOf, buckets: new Map<string, Set<Waiter>>() };
    const { buckets } = shape;
    this.#shapes.set(name, shape);
    for (const key of keys) buckets.set(key, (buckets.get(key) ?? new Set<Waiter>()).add(waiter));
    return () => {
      for (const key of keys) if (buckets.get(key)?.delete(waiter) && buckets.get(key)!.size === 0) buckets.delete(key);
      if (buckets.size === 0) this.#shapes.delete(name);
    };
  }

  bucketsOf(entry: StoredEntry): Set<Waiter>[] {
    return [...this.#shapes.values()].flatMap(({ keyOf, buckets }) => buckets.get(keyOf(entry)) ?? []);
  }
}

function byIds(ids: readonly EntryId[]) {
  return { name: 'id', keys: ids.map(idKeyOf), keyOf: ({ id }: StoredEntry) => idKeyOf(id) };
}

function byValues({ paths, values }: ReturnType<typeof equalitiesOf>) {
  const readers = paths.map(readerOf);
  return {
    name: JSON.stringify(paths.map(({ text }) => text)),
    keys: [values.map(sortKeyOf).join('')],
    keyOf: ({ properties }: StoredEntry) => readers.map((read) => sortKeyOf(read(properties))).join(''),
  };
}
