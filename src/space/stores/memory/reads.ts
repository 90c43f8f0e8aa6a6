import { type MaybePromise, whenReady } from '../../../common/maybe-promise.js';
import { type EntryId, keyOfId } from '../../../query/ids.js';
import { isArranged } from '../../api/template.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import { anyWillDo } from '../arrange.js';
import {
  AS_COMMITTED,
  type Call,
  type Draft,
  type FindCall,
  type Selection,
  selects,
  type StoredEntry,
  type WriteCall,
} from '../store.js';
import type { Blockers } from './deadlocks.js';
import type { Interest } from './dispatcher.js';
import { Turns } from './evicted/turns.js';
import type { Lock } from './lock.js';
import type { Parts } from './parts.js';

/** The calls that find entries: they wait for locks and for matches, and acquire what they find. */
export class Reads {
  constructor(private readonly parts: Parts) {}

  find(selection: Selection, call: FindCall): MaybePromise<readonly StoredEntry[]> {
    return this.parts.inTurns(call, (call, turns) => this.#find(selection, call, turns));
  }

  findByIds(type: SpaceType, ids: readonly EntryId[], call: FindCall): MaybePromise<(StoredEntry | undefined)[]> {
    return this.parts.inTurns(call, (call) => this.#findByIds(type, ids, call));
  }

  async *pages(selection: Selection, call: FindCall): AsyncGenerator<readonly StoredEntry[], void> {
    const { parts } = this;
    parts.enter(call.transaction);
    const disk = parts.eviction?.finder;
    if (!disk?.tablesToSearch(selection, call).length || isArranged(selection.query) || call.max === 0) {
      yield await this.find(selection, call);
      return;
    }
    // An update keeps its place in write order, so this order meets each entry once, wherever it moves meanwhile.
    const upTo = parts.writer.lastSequence;
    for (let [after, max] = [0, call.max]; after < upTo && max > 0;) {
      const { entries, last } = await parts.inTurns(call, (call, turns) => {
        parts.enter(call.transaction);
        return disk.page(selection, { ...call, max }, turns!, [after, upTo]);
      });
      [after, max] = [last, max - entries.length];
      yield entries;
    }
  }

  *walk(selection: Selection): Generator<StoredEntry> {
    const { parts } = this;
    parts.enter();
    const disk = parts.eviction?.finder;
    if (!disk?.tablesOf(selection.type).length) {
      const tables = parts.state.tables.familyOf(selection.type);
      // Where entries can be evicted meanwhile, the tables themselves would lose some.
      for (const entries of tables.map(({ committed }) => (disk ? [...committed.values()] : committed.values())))
        yield* entries;
      return;
    }
    for (let [after, upTo] = [0, parts.writer.lastSequence]; after < upTo;) {
      const { entries, last } = disk.page(selection, AS_COMMITTED, new Turns(Infinity), [after, upTo]);
      after = last;
      yield* entries;
    }
  }

  async revise(selection: Selection, revision: (entry: StoredEntry) => Draft, call: WriteCall): Promise<number> {
    const { writer, dispatcher, finder } = this.parts;
    const { transaction } = call;
    this.parts.enter(transaction, true);
    const mayGo = () => !writer.isPaused(selection.type, call) || undefined;
    if (!mayGo() && call.timeout > 0) await dispatcher.waitingForListener.wait(undefined, call, mayGo);
    const { count, stored } = await this.parts.inTurns(call, (call, turns) => {
      // Only these, or a busy container could keep the call waiting for ever.
      const blocking = call.timeout > 0 ? [...finder.locksOn(selection)] : [];
      const blockers = () =>
        blocking.flatMap(({ table, key }) => table.locks.get(key) ?? []).filter((lock) => !lock.yieldsTo(transaction));
      return this.#afterLocks(call, () => this.#reviseNow(selection, revision, call, turns), blockers);
    });
    await stored;
    return count;
  }

  #find(selection: Selection, call: FindCall, turns: Turns | undefined): MaybePromise<readonly StoredEntry[]> {
    const { finder } = this.parts;
    const interest = { grouped: selection.grouped, wants: (entry: StoredEntry) => selects(selection, entry) };
    const obtain = () => this.#obtain(interest, call, () => this.parts.matches(selection, call, turns), selection);
    if (!call.lockTimeout) return obtain();
    const delaying = () =>
      [...finder.locksOn(selection)].filter((lock) => lock.delays(call) && selects(selection, lock.committed!));
    const mayPass = anyWillDo(selection, call);
    // Entries on disk let it pass the locks too, but the search for deadlocks asks about those and cannot read.
    if (turns && mayPass && delaying().length > 0) this.parts.matches(selection, call, turns, true);
    return this.#afterLocks(call, obtain, () => {
      const locks = delaying();
      return locks.length > 0 && mayPass && finder.matches(selection, call).length >= call.max ? [] : locks;
    });
  }

  #findByIds(type: SpaceType, ids: readonly EntryId[], call: FindCall): MaybePromise<(StoredEntry | undefined)[]> {
    const { finder, eviction } = this.parts;
    let found: (StoredEntry | undefined)[] = [];
    const interest = {
      grouped: false,
      wants: ({ id }: StoredEntry) => ids.some((one) => keyOfId(one) === keyOfId(id)),
    };
    const obtain = () =>
      this.#obtain(interest, call, () => {
        eviction?.finder.recallIds(type, ids, call);
        found = ids.map((id) => finder.byId(type, id, call));
        return (found.length > 1 ? [...new Set(found)] : found).filter((entry) => entry !== undefined);
      });
    const obtained = call.lockTimeout
      ? this.#afterLocks(call, obtain, () => finder.locksOnIds(type, ids).filter((lock) => lock.delays(call)))
      : obtain();
    return whenReady(obtained, () => found);
  }

  /** Does `work` as soon as nothing blocks it, which is at once if it can be. */
  #afterLocks<T>(
    call: Call & { lockTimeout?: number },
    work: () => MaybePromise<T>,
    blockers: Blockers,
  ): MaybePromise<T> {
    this.parts.enter(call.transaction);
    const attempt = () => (blockers().length > 0 ? undefined : { result: work() });
    const timeout = call.lockTimeout ?? call.timeout;
    const atOnce = attempt();
    if (atOnce) return atOnce.result;
    const [{ committed, pending }] = blockers() as [Lock];
    return this.parts.dispatcher.waitForLocks({ ...call, timeout }, blockers, attempt).then((late) => {
      if (late) return late.result;
      throw this.parts.writer.refusal((committed ?? pending)!, 'lock', timeout);
    });
  }

  /** Acquires what `search` finds, waiting as long as the call allows while that is nothing. */
  #obtain(
    interest: Interest,
    call: FindCall,
    search: () => StoredEntry[],
    by?: Selection,
  ): MaybePromise<StoredEntry[]> {
    const { claims, state, dispatcher } = this.parts;
    const attempt = (): MaybePromise<StoredEntry[]> | undefined => {
      this.parts.enter(call.transaction);
      const found = search();
      if (found.length === 0) return undefined;
      claims.acquire(found, call, by);
      const stored = state.events.steps.length > 0 ? dispatcher.dispatch() : undefined;
      return stored ? stored.then(() => found) : found;
    };
    const found = attempt();
    if (found || call.timeout === 0) return found ?? [];
    return dispatcher.finders.wait(interest, call, attempt).then((late) => late ?? []);
  }

  #reviseNow(selection: Selection, revision: (entry: StoredEntry) => Draft, call: WriteCall, turns: Turns | undefined) {
    const matches = this.parts.matches(selection, { ...call, access: 'exclusive-read', max: Infinity }, turns, true);
    const failure = this.parts.writer.writeAllOrNone(matches.map(revision), call);
    const stored = this.parts.dispatcher.dispatch();
    if (failure) throw failure;
    return { count: matches.length, stored };
  }
}
