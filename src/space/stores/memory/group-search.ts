import { compareValues, type Key } from '../../../query/values.js';
import { type Selection, selects, type StoredEntry } from '../store.js';
import type { Transaction } from '../../transactions/transaction.js';
import type { Parkings } from './parkings.js';
import { type Filter, oldestMatches, race, sortingStrategy, type Strategy, writeOrderIndex } from './search.js';
import type { SortedIndex } from './sorted-index.js';
import type { Table } from './table.js';

/** For a group, the sequence number from which on its entries have to wait. */
export type Barrier = (group: Key) => number;

/** The group that each index served last, so that a busy group cannot starve the others. */
const lastServed = new WeakMap<SortedIndex, unknown>();

/** A parked entry keeps the later ones of its group waiting. */
export function parkingBarrier(parkings: Parkings, selection: Selection): Barrier {
  return (group) => {
    let barrier = Infinity;
    for (const { entry, containerName } of parkings.inGroup(group)) {
      if (containerName === selection.consumer || selects(selection, entry))
        barrier = Math.min(barrier, entry.sequence);
    }
    return barrier;
  };
}

/** Another transaction keeps all of a group waiting if it claimed by group, and else what follows its entry. */
export function lockBarrier(tables: readonly Table[], selection: Selection, caller: Transaction | undefined): Barrier {
  return (group) => {
    let barrier = Infinity;
    for (const table of tables) {
      for (const lock of table.locksByGroup.get(group)) {
        if (lock.yieldsTo(caller)) continue;
        const match = [lock.committed, lock.pending].find((version) => version && selects(selection, version));
        const isColleague = selection.consumer !== undefined && lock.groupedBy?.consumer === selection.consumer;
        if (isColleague || (lock.groupedBy && match && match === lock.committed)) return -Infinity;
        if (match) barrier = Math.min(barrier, match.sequence);
      }
    }
    return barrier;
  };
}

/** An entry that a selection skips keeps the later ones of its group waiting, in whatever order a search meets them. */
export class SkippedHeads {
  /** The selection that skips those too. */
  readonly selection: Selection;
  readonly #from = new Map<Key, number>();

  constructor(selection: Selection) {
    const { skip, grouped } = selection;
    const skipsToo = (entry: StoredEntry): boolean => {
      const group = entry.type.groupOf(entry.properties) as Key;
      if (entry.sequence >= this.barrier(group)) return true;
      return skip!(entry) && !!this.#from.set(group, entry.sequence);
    };
    this.selection = skip && grouped ? { ...selection, skip: skipsToo } : selection;
  }

  readonly barrier: Barrier = (group) => this.#from.get(group) ?? Infinity;

  /** Searches again for as long as that finds an entry behind one that it skipped later. */
  settle(search: () => StoredEntry[]): StoredEntry[] {
    for (;;) {
      const found = search();
      if (this.#from.size === 0 || !found.some(this.selection.skip!)) return found;
    }
  }
}

/**
 * Up to `max` free matches of each table that are ahead of their group's barrier, each group in write order.
 * Unless the groups may come `inTurn`, they are the oldest, which can be merged with others.
 */
export function groupedMatches(
  tables: readonly Table[],
  selection: Selection,
  max: number,
  barrierOf: Barrier,
  inTurn = true,
) {
  const heads = new SkippedHeads(selection);
  return heads.settle(() => matchesAhead(tables, heads.selection, max, barrierOf, inTurn));
}

function matchesAhead(
  tables: readonly Table[],
  selection: Selection,
  max: number,
  barrierOf: Barrier,
  inTurn: boolean,
) {
  const barriers = new Map<Key, number>();
  const mayGo: Filter = (entry) => {
    const group = entry.type.groupOf(entry.properties) as Key;
    if (!barriers.has(group)) barriers.set(group, barrierOf(group));
    return entry.sequence < barriers.get(group)! && !selection.skip?.(entry);
  };
  const filter: Filter = (entry) => selection.test(entry.properties) && mayGo(entry);
  // A group may span a class and its subclasses, and only the oldest of each can be merged in order.
  if (tables.length !== 1 || !inTurn) return tables.flatMap((table) => oldestMatches(table, selection, max, filter));

  const table = tables[0]!;
  const { index, prefix } = writeOrderIndex(table, selection, [selection.type.groupPath!]);
  const groupValueOf = (entry: StoredEntry): unknown => index.valuesOf(entry).at(-1);
  const groupByGroup: Strategy = (budget) => {
    const found: StoredEntry[] = [];
    for (const group of groupsInTurn(index, prefix)) {
      // The first entry at the barrier ends the group, so a long queue behind a held head costs nothing.
      index.scan(
        { prefix: [...prefix, group] },
        (entry) => --budget < 0 || !mayGo(entry) || (selection.test(entry.properties) && found.push(entry) >= max),
      );
      if (budget < 0) return undefined;
      if (found.length >= max) break;
    }
    return found;
  };

  const found = race(max, groupByGroup, sortingStrategy(table, selection, max, filter));
  if (found.length > 0) lastServed.set(index, groupValueOf(found.at(-1)!));
  return found;
}

/** Each group under a prefix once, starting after the one served last. */
function* groupsInTurn(index: SortedIndex, prefix: readonly unknown[]): Generator<unknown> {
  const last = lastServed.get(index);
  function* from(entry: StoredEntry | undefined): Generator<unknown> {
    while (entry) {
      const values = index.valuesOf(entry);
      if (prefix.some((value, column) => compareValues(value, values[column]) !== 0)) return;
      yield values.at(-1);
      entry = index.firstFrom(values, true);
    }
  }
  yield* from(index.firstFrom([...prefix, last], true));
  for (const group of from(index.firstFrom(prefix, false))) {
    if (compareValues(group, last) > 0) return;
    yield group;
  }
}
