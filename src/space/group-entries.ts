import { readerOf } from '../query/path.js';
import { QueryError } from '../query/query-error.js';
import type { Path } from '../query/syntax.js';
import { type Key, keyOf, OTHER_KEY } from '../query/values.js';
import type { StoredEntry } from './store.js';

/** Splits entries by their values at some paths. Groups come in the order of their first entries. */
export function groupEntries(entries: readonly StoredEntry[], paths: readonly Path[]): StoredEntry[][] {
  interface Node {
    children?: Map<Key, Node>;
    members?: StoredEntry[];
  }
  const columns = paths.map((path) => ({ path, read: readerOf(path) }));
  const root: Node = {};
  const groups: StoredEntry[][] = [];
  for (const entry of entries) {
    let node = root;
    for (const { path, read } of columns) {
      const key = keyOf(read(entry.properties));
      if (key === OTHER_KEY) throw new QueryError(`${path.text} holds an object, which cannot be grouped by`);
      const children = (node.children ??= new Map<Key, Node>());
      if (!children.has(key)) children.set(key, {});
      node = children.get(key)!;
    }
    if (!node.members) groups.push((node.members = []));
    node.members.push(entry);
  }
  return groups;
}
