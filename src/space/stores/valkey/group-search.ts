import { arrange } from '../arrange.js';
import type { Selection, StoredEntry } from '../store.js';
import { Barriers } from './barriers.js';
import { type ReadContext, writeOrderProbe } from './scan.js';
import { firstInOrder } from './search.js';
import { BEYOND, type LexRange } from './sort-key.js';
import type { Table } from './table.js';

interface GroupedMatches {
  readonly found: StoredEntry[];
  /** The tick at which the search began. What it found in a group stands if nothing has touched the group since. */
  readonly since: number;
}

/** Finds the oldest matches of free FIFO groups, by the rules of the memory store's barriers. */
export class GroupSearch {
  /** The group that was served last of each type, so that a busy group cannot starve the others. */
  readonly #lastServed = new Map<string, string>();

  /** With `despiteLocks`, only parked entries keep a group waiting. */
  async find(context: ReadContext, selection: Selection, max: number, despiteLocks = false): Promise<GroupedMatches> {
    const tables = context.schema.familyOf(selection.type);
    if (tables.length === 0 || max === 0) return { found: [], since: 0 };
    const barriers = await Barriers.read(context, selection, tables, despiteLocks);
    const search = (table: Table): Promise<StoredEntry[]> => {
      const mayGo = (entry: StoredEntry): boolean =>
        entry.sequence < barriers.of(table.groupOf(entry.properties)) && !selection.skip?.(entry);
      const filter = (entry: StoredEntry): boolean => selection.test(entry.properties) && mayGo(entry);
      const free = { ...context, freeOnly: true, prepare: (page: readonly StoredEntry[]) => barriers.cover(page) };
      // A group may span a class and its subclasses, and only the oldest of each can be merged in order.
      if (tables.length > 1)
        return firstInOrder(free, writeOrderProbe(table, selection, []), selection, { filter, max });

      const probe = writeOrderProbe(table, selection, [table.type.groupPath!]);
      const [min, end] = probe.ranges[0]!;
      const past = (group: string): string => min.slice(1) + group + BEYOND;
      const last = this.#lastServed.get(table.key);
      const inTurn: LexRange[] =
        last === undefined
          ? [[min, end]]
          : [
              [`[${past(last)}`, end],
              [min, `(${past(last)}`],
            ];
      // The first entry at the barrier ends the group, so a long queue behind a held head costs one page.
      const skipTo = (entry: StoredEntry) => (mayGo(entry) ? undefined : `[${past(table.groupOf(entry.properties))}`);
      return firstInOrder(free, { ...probe, ranges: inTurn }, selection, { filter, max, skipTo });
    };
    const found = (await Promise.all(tables.map(search))).flat();
    if (found.length > 0 && !despiteLocks)
      this.#lastServed.set(tables[0]!.key, tables[0]!.groupOf(found.at(-1)!.properties));
    return { found: arrange(found, selection, max), since: barriers.since };
  }
}
