import { inspect } from 'node:util';
import { valuesAt } from '../../../query/path.js';
import { equalitiesOf } from '../../../query/plan.js';
import type { Selection, StoredEntry } from '../store.js';
import { sortKeyOf } from './sort-key.js';

const IN_FULL = { depth: null, maxArrayLength: null, maxStringLength: null };
const ANY_GROUP = '';

/**
 * The calls that wait for a match in a free FIFO group. Those that ask the same stand in one line. Only its first is
 * woken, since the others would find what it finds, and it wakes the next as it leaves.
 */
export class GroupWaiters<Waiter extends { wake(): void }> {
  /** The lines, by the group that their query names and by all that they ask. */
  readonly #lines = new Map<string, Map<string | Waiter, Set<Waiter>>>();

  /** Returns the way to remove it. A call whose transaction may hold a group sees more than others, and stands alone. */
  add({ type, query }: Selection, terms: string, waiter: Waiter, isHolder: boolean): () => void {
    const { paths, values } = equalitiesOf(query.condition);
    const place = paths.findIndex(({ text }) => text === type.groupPath!.text);
    const group = place < 0 ? ANY_GROUP : sortKeyOf(values[place]);
    const key = isHolder ? waiter : `${terms} ${inspect(query.condition, IN_FULL)}`;
    const lines = this.#lines.get(group) ?? new Map<string | Waiter, Set<Waiter>>();
    const line = lines.get(key) ?? new Set<Waiter>();
    this.#lines.set(group, lines.set(key, line.add(waiter)));
    return () => {
      const [first] = line;
      line.delete(waiter);
      if (first === waiter) wakeFirst(line);
      if (line.size === 0) lines.delete(key);
      if (lines.size === 0) this.#lines.delete(group);
    };
  }

  /** Says that something has changed, in these groups among others. */
  notice(groups: readonly string[]): void {
    for (const group of [ANY_GROUP, ...groups]) this.#lines.get(group)?.forEach(wakeFirst);
  }

  noticeEntry({ type, properties }: StoredEntry): void {
    if (type.groupPath) this.#lines.get(sortKeyOf(valuesAt(type.groupPath, properties)[0]))?.forEach(wakeFirst);
  }
}

function wakeFirst([first]: Set<{ wake(): void }>): void {
  first?.wake();
}
