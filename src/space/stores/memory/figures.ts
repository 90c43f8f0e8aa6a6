import { sum } from '../../../common/collections.js';
import { AS_COMMITTED, type Call, type FindCall, locks, type QueryPlan, type Selection } from '../store.js';
import type { Survey, Waiting } from '../survey.js';
import { tally } from './evicted/tally.js';
import type { Turns } from './evicted/turns.js';
import type { Parts } from './parts.js';
import { explain } from './search.js';

/** What can be said of a selection's matches without handing them out. None of it locks or waits. */
export class Figures {
  constructor(private readonly parts: Parts) {}

  count(selection: Selection, call: FindCall): Promise<number> {
    const { query } = selection;
    return this.#ask(call, (turns) => {
      const tables = this.parts.eviction?.finder.tablesToSearch(selection, call) ?? [];
      if (tables.length === 0) return this.parts.finder.count(selection, call);
      if (query.groupBy.length > 0) return this.parts.matches(selection, call, turns, locks(call)).length;
      const whole = { ...selection, query: { ...query, orderBy: [], offset: 0, limit: Infinity } };
      const all = tally(tables, whole, turns!).entries + this.parts.finder.count(whole, call);
      return Math.min(query.limit, Math.max(0, all - query.offset));
    });
  }

  hasWork(selection: Selection): Promise<boolean> {
    const { finder, eviction, state } = this.parts;
    return this.#ask(AS_COMMITTED, (turns) => {
      if (!finder.locksOn(selection).next().done) return true;
      if (selection.grouped && state.parkings.size > 0) {
        return this.parts.matches(selection, { ...AS_COMMITTED, max: 1 }, turns).length > 0;
      }
      return finder.hasFree(selection) || eviction?.finder.first(selection, turns!, false) !== undefined;
    });
  }

  survey(selection: Selection, enoughBytes: number): Promise<Survey> {
    const { finder, dispatcher, state } = this.parts;
    return this.#ask(AS_COMMITTED, (turns) => {
      const onDisk = this.#onDisk(selection, turns, enoughBytes);
      let { bytes, firstExpiry } = onDisk;
      const found = finder.matches(unordered(selection), { ...AS_COMMITTED, access: 'take' });
      for (const entry of found) {
        bytes += entry.bytes;
        firstExpiry = Math.min(firstExpiry, entry.expiresAt ?? Infinity);
      }
      const entries = found.length + onDisk.entries;
      const crowded = dispatcher.waitingForRoom.size > 0 || !state.capacity.hasRoomBeyond(entries, bytes);
      return { entries, bytes, crowded, leaseLeft: firstExpiry - Date.now() };
    });
  }

  waiting(selection: Selection): Promise<Waiting> {
    const { finder, eviction } = this.parts;
    return this.#ask(AS_COMMITTED, (turns) => {
      const { entries } = this.#onDisk(selection, turns);
      const first = entries > 0 ? eviction!.finder.first(selection, turns!, true) : undefined;
      // Write order would take an index that slows every write.
      const found = finder.matches(unordered(selection), AS_COMMITTED);
      const oldestStamp = found.reduce((least, { stamp }) => Math.min(least, stamp), first?.stamp ?? Infinity);
      return { entries: entries + found.length, oldestStamp };
    });
  }

  explain(selection: Selection): Promise<QueryPlan[]> {
    return this.#ask(AS_COMMITTED, (turns) => {
      const tables = this.parts.state.tables.familyOf(selection.type);
      const searched = this.parts.eviction?.finder.tablesToSearch(selection, AS_COMMITTED) ?? [];
      // As a consumer, it counts the entries that the query cannot be decided for, and does not throw.
      if (searched.length > 0) tally(searched, { ...selection, consumer: '' }, turns!);
      return tables.map((table) => {
        const plan = explain(table, selection);
        if (!table.evicted || !searched.includes(table.evicted)) return plan;
        const blocks = [...table.evicted.matches.of(selection).blocks.values()];
        const examined = plan.examined + sum(blocks, ({ block }) => block.present.size);
        return { ...plan, examined, matched: plan.matched + sum(blocks, ({ offsets }) => offsets.size) };
      });
    });
  }

  #onDisk(selection: Selection, turns: Turns | undefined, enoughBytes?: number) {
    const tables = this.parts.eviction?.finder.tablesOf(selection.type);
    return tables?.length ? tally(tables, selection, turns!, enoughBytes) : NOTHING;
  }

  async #ask<T>(call: Call, answer: (turns: Turns | undefined) => T): Promise<T> {
    return this.parts.inTurns(call, (call, turns) => {
      this.parts.enter(call.transaction);
      return answer(turns);
    });
  }
}

const NOTHING = { entries: 0, bytes: 0, firstExpiry: Infinity };

function unordered(selection: Selection): Selection {
  return { ...selection, fifo: false, grouped: false };
}
