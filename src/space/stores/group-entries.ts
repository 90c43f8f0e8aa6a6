import { readerOf } from '../../query/path.js';
import { QueryError } from '../../query/query-error.js';
import type { Path } from '../../query/syntax.js';
import { finerDigitsOf, parseTime } from '../../query/time.js';
import { type Key, keyOf, OTHER_KEY } from '../../query/values.js';
import type { StoredEntry } from './store.js';

interface Node<Group> {
  children?: Map<Key, Node<Group>>;
  group?: Group;
}

/** Splits entries by their values at some paths. Groups come in the order of their first entries. */
export function groupEntries(entries: readonly StoredEntry[], paths: readonly Path[]): StoredEntry[][] {
  const groups: StoredEntry[][] = [];
  const groupOf = grouperOf(paths, () => groups[groups.push([]) - 1]!);
  for (const entry of entries) groupOf(entry).push(entry);
  return groups;
}

/** Gives an entry's group, which `create` makes from the first entry that has its values. */
export function grouperOf<Group>(paths: readonly Path[], create: (first: StoredEntry) => Group) {
  const columns = paths.map((path) => ({ path, read: readerOf(path) }));
  const root: Node<Group> = {};
  return (entry: StoredEntry): Group => {
    let node = root;
    for (const { path, read } of columns) {
      const key = groupKeyOf(read(entry.properties));
      if (key === OTHER_KEY) throw new QueryError(`${path.text} holds an object, which cannot be grouped by`);
      const children = (node.children ??= new Map<Key, Node<Group>>());
      if (!children.has(key)) children.set(key, {});
      node = children.get(key)!;
    }
    return (node.group ??= create(entry));
  };
}

/** All spellings of a time share a key. No key of `keyOf` starts as that of a time finer than milliseconds does. */
function groupKeyOf(value: unknown): Key {
  const time = parseTime(value);
  if (time === undefined) return keyOf(value);
  return Number.isInteger(time) ? time : `\0f${Math.floor(time)}.${finerDigitsOf(value)}`;
}
