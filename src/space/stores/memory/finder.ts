import { type EntryId, keyOfId } from '../../../query/ids.js';
import { arrange } from '../arrange.js';
import { type FindCall, type Selection, selects, type StoredEntry } from '../store.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import type { Claims } from './claims.js';
import { type Barrier, groupedMatches, lockBarrier, parkingBarrier } from './group-search.js';
import { type Lock, isExclusive } from './lock.js';
import type { State } from './state.js';
import { anyMatches, matchesToSort, oldestMatches } from './search.js';
import type { Table } from './table.js';

/** Finds what a call may have among the entries in memory. It changes nothing. */
export class Finder {
  constructor(
    private readonly state: State,
    private readonly claims: Claims,
  ) {}

  matches(selection: Selection, call: FindCall): StoredEntry[] {
    const { query } = selection;
    const end = query.offset + Math.min(call.max, query.limit);
    if (end === query.offset) return [];
    return arrange(this.candidates(selection, call, query.groupBy.length > 0 ? Infinity : end), selection, end);
  }

  /** Matches among which are the first `max`, in no order yet. FIFO groups may come `inTurn`, or else the oldest first. */
  candidates(selection: Selection, call: FindCall, max: number, inTurn = true): StoredEntry[] {
    const tables = this.state.tables.familyOf(selection.type);
    return selection.grouped
      ? groupedMatches(tables, selection, max, this.barrier(selection, call), inTurn)
      : this.#visible(tables, selection, call, max);
  }

  barrier(selection: Selection, { transaction }: FindCall): Barrier {
    const held = lockBarrier(this.state.tables.familyOf(selection.type), selection, transaction);
    const parked = parkingBarrier(this.state.parkings, selection);
    return (group) => Math.min(held(group), parked(group));
  }

  count(selection: Selection, call: FindCall): number {
    const { condition, groupBy, offset, limit } = selection.query;
    const tables = this.state.tables.familyOf(selection.type);
    const isWhole = condition.kind === 'and' && condition.conditions.length === 0 && groupBy.length === 0;
    if (!isWhole || offset > 0 || limit < Infinity) return this.matches(selection, call).length;
    let count = 0;
    for (const { committed, locks } of tables) {
      count += committed.size;
      for (const lock of locks.values()) {
        count +=
          Number(lock.versionFor(call.transaction, call.access) !== undefined) - Number(lock.committed !== undefined);
      }
    }
    return count;
  }

  byId(type: SpaceType, id: EntryId, { transaction, access }: FindCall): StoredEntry | undefined {
    const key = keyOfId(id);
    for (const table of this.state.tables.familyOf(type)) {
      const lock = table.locks.get(key);
      const entry = lock ? lock.versionFor(transaction, access) : table.committed.get(key);
      if (entry) return entry;
    }
    return undefined;
  }

  locksOnIds(type: SpaceType, ids: readonly EntryId[]): Lock[] {
    return this.state.tables.familyOf(type).flatMap((table) => ids.flatMap((id) => table.lockOn({ id }) ?? []));
  }

  /** The locks on entries that match now, or will if their owner commits. */
  *locksOn(selection: Selection): Generator<Lock> {
    for (const table of this.state.tables.familyOf(selection.type)) {
      for (const lock of table.locks.values()) {
        if ([lock.committed, lock.pending].some((version) => version && selects(selection, version))) yield lock;
      }
    }
  }

  hasFree(selection: Selection): boolean {
    return this.state.tables.familyOf(selection.type).some((table) => anyMatches(table, selection, 1, true).length > 0);
  }

  #visible(tables: readonly Table[], selection: Selection, call: FindCall, max: number): StoredEntry[] {
    const isSorted = selection.query.orderBy.length > 0;
    const freeIn = (table: Table): StoredEntry[] => {
      if (isSorted) return matchesToSort(table, selection, max);
      if (selection.fifo) return oldestMatches(table, selection, max);
      return anyMatches(table, selection, max, isExclusive(call.access));
    };
    const found = tables.length === 1 ? freeIn(tables[0]!) : tables.flatMap(freeIn);
    if (found.length >= max && !isSorted && !selection.fifo) return found;
    for (const lock of this.#locksWorthALook(tables, call)) {
      const version = lock.versionFor(call.transaction, call.access);
      if (version && selects(selection, version) && !selection.skip?.(version)) found.push(version);
    }
    return found;
  }

  #locksWorthALook(tables: readonly Table[], { transaction, access }: FindCall): readonly Lock[] {
    if (access !== 'repeatable-read' && !isExclusive(access)) return tables.flatMap(({ locks }) => [...locks.values()]);
    const own = this.claims.locksOf(transaction);
    if (isExclusive(access) || tables.every(({ shared }) => shared.size === 0)) return own;
    return [...own.filter(({ owner }) => owner), ...tables.flatMap(({ shared }) => [...shared])];
  }
}
