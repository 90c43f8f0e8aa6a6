import { arrange } from '../arrange.js';
import { type Selection, selects, type StoredEntry } from '../store.js';
import { decodeParked } from './parkings.js';
import { decodeRecord } from './record.js';
import { type ReadContext, writeOrderProbe } from './scan.js';
import { firstInOrder } from './search.js';
import { BEYOND, escaped, type LexRange } from './sort-key.js';
import type { Table } from './table.js';

type BarrierReply = [since: string, groups: string[], locks: [string, number, string, string][], parkings: string[]];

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
    const { since, barriers } = await readBarriers(context, selection, despiteLocks ? [] : tables);
    const search = (table: Table): Promise<StoredEntry[]> => {
      const mayGo = (entry: StoredEntry): boolean =>
        entry.sequence < (barriers.get(table.groupOf(entry.properties)) ?? since) && !selection.skip?.(entry);
      const filter = (entry: StoredEntry): boolean => selection.test(entry.properties) && mayGo(entry);
      const free = { ...context, freeOnly: true };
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
    return { found: arrange(found, selection, max), since };
  }
}

/** For each group that has one, the sequence number from which on its entries have to wait. */
async function readBarriers(
  { partition, schema, transaction }: ReadContext,
  selection: Selection,
  tables: readonly Table[],
) {
  const json = {
    schema: schema.revision,
    types: tables.map(({ key }) => key),
    consumer: escaped(selection.consumer ?? ''),
  };
  const [tick, groups, locks, parkings] = await partition.run<BarrierReply>('barriers', json, { transaction });
  const since = Number(tick);
  const barriers = new Map(groups.map((group) => [group, -Infinity]));
  const bar = (entry: StoredEntry, from: number): void => {
    const group = schema.of(entry.type)!.groupOf(entry.properties);
    barriers.set(group, Math.min(from, barriers.get(group) ?? since));
  };
  for (const [key, byGroup, ...records] of locks) {
    const versions = records.map((record) => record && decodeRecord(record, schema.tables.get(key)!.type));
    const match = versions.find((version) => version && selects(selection, version));
    if (match) bar(match, byGroup && match === versions[0] ? -Infinity : match.sequence);
  }
  for (const { entry, containerName } of parkings.map((parking) => decodeParked(parking, schema))) {
    if (containerName === selection.consumer || selects(selection, entry)) bar(entry, entry.sequence);
  }
  return { since, barriers };
}
