import { keyOfId } from '../../../query/ids.js';
import type { Path } from '../../../query/syntax.js';
import { keyOf, valuesEqual } from '../../../query/values.js';
import type { StoredEntry } from '../store.js';
import { uniqueViolation } from '../refusals.js';
import { SortedIndex } from './sorted-index.js';

/** Guards one unique index. It knows uncommitted and claimed versions too, as either may come to stand. */
export class UniqueValues {
  readonly #versions: SortedIndex;

  constructor(readonly paths: readonly Path[]) {
    this.#versions = new SortedIndex(paths);
  }

  valuesOf(entry: StoredEntry): unknown[] {
    return this.#versions.valuesOf(entry);
  }

  add(entry: StoredEntry): void {
    this.#versions.add(entry);
  }

  remove(entry: StoredEntry): void {
    this.#versions.remove([entry]);
  }

  /** Throws if another id has the same values, other than in a version that the writer itself is doing away with. */
  check(entry: StoredEntry, isLeaving: (rival: StoredEntry) => boolean): void {
    const values = this.#versions.valuesOf(entry);
    // As in SQL, null equals nothing.
    if (values.some((value) => keyOf(value) === null)) return;
    this.#versions.scan({ prefix: values }, (rival) => {
      if (keyOfId(rival.id) === keyOfId(entry.id) || isLeaving(rival)) return false;
      if (!valuesEqual(this.#versions.valuesOf(rival), values)) return false;
      throw uniqueViolation(entry, rival, this.#versions.paths);
    });
  }
}
