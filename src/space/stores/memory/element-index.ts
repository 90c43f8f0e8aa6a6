import { valuesAt } from '../../../query/path.js';
import type { KeyRange } from '../../../query/plan.js';
import type { Path } from '../../../query/syntax.js';
import { type Key, keyOf } from '../../../query/values.js';
import type { StoredEntry } from '../store.js';
import { SetMap } from './set-map.js';
import type { Index, Visitor } from './sorted-index.js';

/** Entries by each of the values at a path with `[*]`. It serves equality alone. */
export class ElementIndex implements Index {
  readonly ordered = false;
  readonly unique = false;
  readonly #entries = new SetMap<Key, StoredEntry>();

  constructor(readonly paths: readonly Path[]) {}

  add(entry: StoredEntry): void {
    for (const key of this.#keysOf(entry)) this.#entries.add(key, entry);
  }

  remove(entries: readonly StoredEntry[]): void {
    for (const entry of entries) for (const key of this.#keysOf(entry)) this.#entries.delete(key, entry);
  }

  scan({ prefix }: KeyRange, visit: Visitor): boolean {
    for (const entry of this.#entries.get(keyOf(prefix[0]))) if (visit(entry)) return true;
    return false;
  }

  #keysOf(entry: StoredEntry): Key[] {
    return valuesAt(this.paths[0]!, entry.properties).map(keyOf);
  }
}
