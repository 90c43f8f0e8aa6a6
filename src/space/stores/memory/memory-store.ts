import { SpaceUnitError } from '../../../common/errors.js';
import { type EntryId, keyOfId } from '../../../query/ids.js';
import type { LedgerLine } from '../ledger.js';
import { SHARED_RECORD } from '../../api/shared-record-type.js';
import { OUTBOX, type OutboxRule } from '../outbox.js';
import { type MaybePromise, whenReady } from '../../../common/maybe-promise.js';
import type { Survey } from '../survey.js';
import {
  AS_COMMITTED,
  type Call,
  type Change,
  type ClaimOutcomes,
  type Draft,
  type Fate,
  type FindCall,
  type LocalStore,
  type Parking,
  type QueryPlan,
  type Selection,
  selects,
  type ServedStore,
  type StoredEntry,
  type TransactionParticipant,
  type WriteCall,
  type Written,
} from '../store.js';
import { anyWillDo } from '../arrange.js';
import type { Transaction } from '../../transactions/transaction.js';
import { nextStamp } from '../../entries/stamp.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import type { TypeRegistry } from '../../entries/types/type-registry.js';
import { Dispatcher, type Interest } from './dispatcher.js';
import { BatchWrite } from './batch-write.js';
import { Capacity } from './capacity.js';
import { Claims } from './claims.js';
import { MemoryDepartures } from './departures.js';
import { Finder } from './finder.js';
import type { Blockers } from './deadlocks.js';
import type { Lock } from './lock.js';
import type { Journal } from './journal.js';
import { Leases } from './leases.js';
import { State, PendingEvents, type Step } from './state.js';
import { Outbox } from './outbox.js';
import { Parkings } from './parkings.js';
import { addFittingIndexes, explain } from './search.js';
import { Tables } from './tables.js';
import { unpark } from './unpark.js';
import { Upgrader } from './upgrader.js';
import { Writer } from './writer.js';

interface MemoryStoreOptions {
  readonly name: string;
  readonly types: TypeRegistry;
  readonly capacity: number;
  readonly capacityBytes: number | undefined;
  readonly journal: Journal | undefined;
}

/**
 * Keeps entries in this process. Each operation changes memory in one synchronous go, which makes it atomic.
 * With a journal it then waits for the disk, and is undone if the disk fails.
 */
export class MemoryStore implements LocalStore, ServedStore, TransactionParticipant {
  readonly onGrid = false;
  readonly departures: MemoryDepartures;
  openedAt = 0;
  readonly #name: string;
  readonly #types: TypeRegistry;
  readonly #journal: Journal | undefined;
  readonly #leases = new Leases(() => this.#catchUp());
  readonly #state: State;
  readonly #claims: Claims;
  readonly #finder: Finder;
  readonly #writer: Writer;
  readonly #dispatcher: Dispatcher;
  readonly #upgrader: Upgrader | undefined;
  #closed: SpaceUnitError | undefined;

  constructor({ name, types, capacity, capacityBytes, journal }: MemoryStoreOptions) {
    const room = new Capacity(capacity, capacityBytes, () => this.#dispatcher.serveWriters());
    if (journal) room.addLimit(journal.limit);
    this.#name = name;
    this.#types = types;
    this.#journal = journal;
    this.#state = new State(new Tables(types, this.#leases), new Parkings(), room);
    this.#claims = new Claims(this.#state);
    this.#finder = new Finder(this.#state, this.#claims);
    this.#writer = new Writer(name, this.#state, this.#claims, journal);
    this.#dispatcher = new Dispatcher(this.#state, journal);
    this.#upgrader = journal && new Upgrader(name, types, this.#state);
    this.departures = new MemoryDepartures(types, this.#state, this.#writer, (work) => {
      this.#enter(undefined, false);
      work();
      return this.#dispatcher.dispatch();
    });
  }

  get size(): number {
    const { tables, parkings } = this.#state;
    const counted = [...tables.all()].filter(({ type }) => type.name !== SHARED_RECORD.typeName);
    return counted.reduce((sum, { committed }) => sum + committed.size, parkings.size);
  }

  /** How many entries, parked ones aside, have not been written since that stamp. */
  countUnchangedSince(stamp: number): number {
    let count = 0;
    for (const { committed } of this.#state.tables.all()) {
      for (const entry of committed.values()) if (entry.stamp < stamp) count++;
    }
    return count;
  }

  async open(): Promise<void> {
    await this.#journal?.open(
      {
        step: (step) => {
          this.#state.restore(step);
          if (step.after) this.departures.restore(step.after);
          this.#writer.lastSequence = Math.max(this.#writer.lastSequence, (step.after ?? step.parked!.entry).sequence);
        },
        counts: (type, counts) => void Object.assign(this.#state.tables.of(type).counts, counts),
      },
      { undo: (steps, error) => this.#undo(steps, error), serveWriters: () => this.#dispatcher.serveWriters() },
    );
    if (this.#journal) this.openedAt = nextStamp();
    this.#state.events = new PendingEvents();
    this.#catchUp();
  }

  async serve(rule: OutboxRule | undefined): Promise<void> {
    if (rule) this.#writer.recordIn(new Outbox(rule, this.#state.tables.of(this.#types.of(OUTBOX.typeName))));
  }

  write(drafts: readonly Draft[], call: WriteCall): MaybePromise<(Written | Error)[]> {
    this.#enter(call.transaction, true);
    return new BatchWrite(drafts, call, this.#writer, this.#dispatcher, this.#state.capacity).run();
  }

  find(selection: Selection, call: FindCall): MaybePromise<readonly StoredEntry[]> {
    const interest = { grouped: selection.grouped, wants: (entry: StoredEntry) => selects(selection, entry) };
    const obtain = () => this.#obtain(interest, call, () => this.#finder.matches(selection, call), selection);
    if (!call.lockTimeout) return obtain();
    return this.#afterLocks(call, obtain, () => {
      const locks = [...this.#finder.locksOn(selection)].filter(
        (lock) => lock.delays(call) && selects(selection, lock.committed!),
      );
      const canPass = locks.length > 0 && anyWillDo(selection, call);
      return canPass && this.#finder.matches(selection, call).length >= call.max ? [] : locks;
    });
  }

  findByIds(type: SpaceType, ids: readonly EntryId[], call: FindCall): MaybePromise<(StoredEntry | undefined)[]> {
    let found: (StoredEntry | undefined)[] = [];
    const interest = {
      grouped: false,
      wants: ({ id }: StoredEntry) => ids.some((one) => keyOfId(one) === keyOfId(id)),
    };
    const obtain = () =>
      this.#obtain(interest, call, () => {
        found = ids.map((id) => this.#finder.byId(type, id, call));
        return (found.length > 1 ? [...new Set(found)] : found).filter((entry) => entry !== undefined);
      });
    const obtained = call.lockTimeout
      ? this.#afterLocks(call, obtain, () => this.#finder.locksOnIds(type, ids).filter((lock) => lock.delays(call)))
      : obtain();
    return whenReady(obtained, () => found);
  }

  *walk(type: SpaceType): Generator<StoredEntry> {
    this.#enter(undefined, false);
    for (const table of this.#state.tables.familyOf(type)) yield* table.committed.values();
  }

  async count(selection: Selection, call: FindCall): Promise<number> {
    this.#enter(call.transaction, false);
    return this.#finder.count(selection, call);
  }

  async revise(selection: Selection, revision: (entry: StoredEntry) => Draft, call: WriteCall): Promise<number> {
    this.#enter(call.transaction, true);
    const { transaction } = call;
    const mayGo = () => !this.#writer.isPaused(selection.type, call) || undefined;
    if (!mayGo() && call.timeout > 0) await this.#dispatcher.waitingForListener.wait(undefined, call, mayGo);
    // Only these, or a busy container could keep the call waiting for ever.
    const blocking = call.timeout > 0 ? [...this.#finder.locksOn(selection)] : [];
    const blockers = () =>
      blocking.flatMap(({ table, key }) => table.locks.get(key) ?? []).filter((lock) => !lock.yieldsTo(transaction));
    const { count, stored } = await this.#afterLocks(call, () => this.#reviseNow(selection, revision, call), blockers);
    await stored;
    return count;
  }

  async commit(transaction: Transaction, outcomes?: ClaimOutcomes): Promise<void> {
    if (this.#closed) throw this.#closed;
    if (transaction.terms.unrecorded) this.#state.unobserved(() => this.#claims.commit(transaction, outcomes));
    else this.#claims.commit(transaction, outcomes);
    return this.#dispatcher.dispatch();
  }

  async rollback(transaction: Transaction): Promise<void> {
    this.#claims.rollback(transaction);
    void this.#dispatcher.dispatch();
  }

  async applyTypes(): Promise<void> {
    this.#enter(undefined, false);
  }

  expect(selection: Selection): void {
    this.#enter(undefined, false);
    for (const table of this.#state.tables.familyOf(selection.type)) addFittingIndexes(table, selection);
  }

  async explain(selection: Selection): Promise<QueryPlan[]> {
    this.#enter(undefined, false);
    return this.#state.tables.familyOf(selection.type).map((table) => explain(table, selection));
  }

  watch(selection: Selection, wake: () => void): () => void {
    const watcher = { grouped: selection.grouped, wants: (entry: StoredEntry) => selects(selection, entry), wake };
    this.#dispatcher.watchers.add(watcher);
    return () => void this.#dispatcher.watchers.delete(watcher);
  }

  async hasWork(selection: Selection): Promise<boolean> {
    this.#enter(undefined, false);
    return this.#finder.hasWork(selection);
  }

  async survey(selection: Selection): Promise<Survey> {
    this.#enter(undefined, false);
    const unordered = { ...selection, fifo: false, grouped: false };
    const found = this.#finder.matches(unordered, { ...AS_COMMITTED, access: 'take' });
    let [bytes, firstExpiry] = [0, Infinity];
    for (const entry of found) {
      bytes += entry.bytes;
      firstExpiry = Math.min(firstExpiry, entry.expiresAt ?? Infinity);
    }
    const crowded =
      this.#dispatcher.waitingForRoom.size > 0 || !this.#state.capacity.hasRoomBeyond(found.length, bytes);
    return { entries: found.length, bytes, crowded, leaseLeft: firstExpiry - Date.now() };
  }

  subscribe(listener: (change: Change) => void): () => void {
    this.#dispatcher.subscribers.add(listener);
    return () => void this.#dispatcher.subscribers.delete(listener);
  }

  caughtUp(): Promise<void> {
    return this.#dispatcher.notified;
  }

  pauseWriters(type: SpaceType, reason: string): () => void {
    const resume = this.#writer.pauses.add(type, reason);
    return () => {
      resume();
      for (const waiter of this.#dispatcher.waitingForListener) waiter.retry();
    };
  }

  async ledger(): Promise<LedgerLine[]> {
    this.#catchUp();
    return [...this.#state.tables.all()].map((table) => table.ledgerLine);
  }

  async parkedCounts(): Promise<Map<string, number>> {
    return this.#state.parkings.countsByContainer();
  }

  async parked(containerName: string): Promise<Parking[]> {
    return [...this.#state.parkings.ofContainer(containerName)];
  }

  parkedCount(containerName: string): number {
    return this.#state.parkings.ofContainer(containerName).size;
  }

  async unpark(containerName: string, ids: readonly EntryId[] | undefined, fate: Fate): Promise<number> {
    this.#enter(undefined, false);
    const count = unpark(this.#state, containerName, ids, fate);
    await this.#dispatcher.dispatch();
    return count;
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = new SpaceUnitError(`The space "${this.#name}" has been stopped`);
    this.#dispatcher.failAll(this.#closed);
    for (const transaction of this.#claims.transactions()) transaction.abort(this.#closed);
    await this.#journal?.close();
    this.#leases.stop();
    this.#state.capacity.close();
  }

  #enter(transaction: Transaction | undefined, writes: boolean): void {
    if (this.#closed) throw this.#closed;
    transaction?.enlist(this, writes);
    this.#catchUp();
  }

  /** Follows new declarations, and removes the entries whose lease is over. */
  #catchUp(): void {
    if (this.#closed) return;
    if (this.#state.tables.catchUp()) {
      this.#upgrader?.catchUp();
      this.#state.parkings.regroup();
    }
    for (let due; (due = this.#leases.firstDue());) {
      this.#state.commitAtOnce({ before: due, after: undefined, expired: true });
    }
    if (this.#state.events.steps.length > 0) void this.#dispatcher.dispatch();
  }

  /** Does `work` as soon as nothing blocks it, which is at once if it can be. */
  #afterLocks<T>(
    call: Call & { lockTimeout?: number },
    work: () => MaybePromise<T>,
    blockers: Blockers,
  ): MaybePromise<T> {
    this.#enter(call.transaction, false);
    const attempt = () => (blockers().length > 0 ? undefined : { result: work() });
    const timeout = call.lockTimeout ?? call.timeout;
    const atOnce = attempt();
    if (atOnce) return atOnce.result;
    const [{ committed, pending }] = blockers() as [Lock];
    return this.#dispatcher.waitForLocks({ ...call, timeout }, blockers, attempt).then((late) => {
      if (late) return late.result;
      throw this.#writer.refusal((committed ?? pending)!, 'lock', timeout);
    });
  }

  /** Acquires what `search` finds, waiting as long as the call allows while that is nothing. */
  #obtain(
    interest: Interest,
    call: FindCall,
    search: () => StoredEntry[],
    by?: Selection,
  ): MaybePromise<StoredEntry[]> {
    const attempt = (): MaybePromise<StoredEntry[]> | undefined => {
      this.#enter(call.transaction, false);
      const found = search();
      if (found.length === 0) return undefined;
      this.#claims.acquire(found, call, by);
      const stored = this.#state.events.steps.length > 0 ? this.#dispatcher.dispatch() : undefined;
      return stored ? stored.then(() => found) : found;
    };
    const found = attempt();
    if (found || call.timeout === 0) return found ?? [];
    return this.#dispatcher.finders.wait(interest, call, attempt).then((late) => late ?? []);
  }

  #reviseNow(selection: Selection, revision: (entry: StoredEntry) => Draft, call: WriteCall) {
    const matches = this.#finder.matches(selection, { ...call, access: 'exclusive-read', max: Infinity });
    const failure = this.#writer.writeAllOrNone(matches.map(revision), call);
    const stored = this.#dispatcher.dispatch();
    if (failure) throw failure;
    return { count: matches.length, stored };
  }

  /** Reverses steps that the disk refused, the latest first, and with them the transactions that build on them. */
  #undo(steps: readonly Step[], error: Error): void {
    const entries = steps.flatMap(({ before, after }) => after ?? before ?? []);
    const locks = entries.flatMap((entry) => this.#state.tables.of(entry.type).lockOn(entry) ?? []);
    const holders = new Set(locks.flatMap(({ owner, readers }) => owner ?? [...readers!]));
    for (const transaction of holders) this.#claims.rollback(transaction);
    for (const step of steps.toReversed()) this.#state.reverse(step);
    void this.#dispatcher.dispatch();
    for (const transaction of holders) transaction.abort(error);
  }
}
