interface Table<Key, Value> {
  has(key: Key): boolean;
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** What a Map or a WeakMap has for a key. If it has nothing, `create` gives the value, which is then kept. */
export function getOrAdd<Key, Value>(table: Table<Key, Value>, key: Key, create: () => NoInfer<Value>): Value {
  if (!table.has(key)) table.set(key, create());
  return table.get(key) as Value;
}

/** `Map.groupBy`, which Node.js 20 lacks. */
export function groupBy<Item, Key>(items: Iterable<Item>, keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) getOrAdd(groups, keyOf(item), () => []).push(item);
  return groups;
}

export function sum<Item>(items: readonly Item[], figureOf: (item: Item) => number): number {
  return items.reduce((total, item) => total + figureOf(item), 0);
}
