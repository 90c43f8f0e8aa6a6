import { SpaceUnitError } from '../../common/errors.js';
import { keyOf } from '../../query/values.js';
import type { EntryId } from '../entry-metadata.js';
import { NOTE } from '../note-type.js';
import { OUTBOX, type OutboxRule } from '../outbox.js';
import { type Soon, whenReady } from '../soon.js';
import {
  type Change,
  type Draft,
  type Exceptions,
  type FindCall,
  type Parking,
  type QueryPlan,
  type Selection,
  selects,
  type SpaceStore,
  type StoredEntry,
  type WriteCall,
  type Written,
} from '../store.js';
import type { Transaction } from '../transaction.js';
import type { SpaceType } from '../types/space-type.js';
import type { TypeRegistry } from '../types/type-registry.js';
import { Announcer, type Interest } from './announcer.js';
import { BatchWrite } from './batch-write.js';
import { Capacity } from './capacity.js';
import { Claims } from './claims.js';
import { Finder } from './finder.js';
import type { Journal } from './journal.js';
import { Leases } from './leases.js';
import { Ledger, News, type Step } from './ledger.js';
import { Outbox } from './outbox.js';
import { Parkings } from './parkings.js';
import { addFittingIndexes, explain } from './search.js';
import { Tables } from './tables.js';
import { unpark } from './unpark.js';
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
export class MemoryStore implements SpaceStore {
  readonly #name: string;
  readonly #types: TypeRegistry;
  readonly #journal: Journal | undefined;
  readonly #leases = new Leases(() => this.#catchUp());
  readonly #ledger: Ledger;
  readonly #claims: Claims;
  readonly #finder: Finder;
  readonly #writer: Writer;
  readonly #announcer: Announcer;
  #closed: SpaceUnitError | undefined;

  constructor({ name, types, capacity, capacityBytes, journal }: MemoryStoreOptions) {
    const room = new Capacity(capacity, capacityBytes, () => this.#announcer.serveWriters());
    this.#name = name;
    this.#types = types;
    this.#journal = journal;
    this.#ledger = new Ledger(new Tables(types, this.#leases), new Parkings(), room);
    this.#claims = new Claims(this.#ledger);
    this.#finder = new Finder(this.#ledger, this.#claims);
    this.#writer = new Writer(name, this.#ledger, this.#claims, journal);
    this.#announcer = new Announcer(this.#ledger, journal);
  }

  get size(): number {
    const { tables, parkings } = this.#ledger;
    const counted = [...tables.all()].filter(({ type }) => type.name !== NOTE.typeName);
    return counted.reduce((sum, { committed }) => sum + committed.size, parkings.size);
  }

  /** How many entries, parked ones aside, have not been written since that stamp. */
  countUnchangedSince(stamp: number): number {
    let count = 0;
    for (const { committed } of this.#ledger.tables.all()) {
      for (const entry of committed.values()) if (entry.stamp < stamp) count++;
    }
    return count;
  }

  async open(): Promise<void> {
    await this.#journal?.open(
      (step) => {
        this.#ledger.restore(step);
        this.#writer.lastSequence = (step.after ?? step.parked!.entry).sequence;
      },
      (steps, error) => this.#undo(steps, error),
    );
    this.#ledger.news = new News();
    this.#catchUp();
  }

  async serve(rule: OutboxRule | undefined): Promise<void> {
    if (rule) this.#writer.recordIn(new Outbox(rule, this.#ledger.tables.of(this.#types.of(OUTBOX.typeName))));
  }

  write(drafts: readonly Draft[], call: WriteCall): Soon<(Written | Error)[]> {
    this.#enter(call.transaction, true);
    return new BatchWrite(drafts, call, this.#writer, this.#announcer, this.#ledger.capacity).run();
  }

  find(selection: Selection, call: FindCall): Soon<readonly StoredEntry[]> {
    const interest = { grouped: selection.grouped, wants: (entry: StoredEntry) => selects(selection, entry) };
    return this.#obtain(interest, call, () => this.#finder.matches(selection, call), selection);
  }

  findByIds(type: SpaceType, ids: readonly EntryId[], call: FindCall): Soon<(StoredEntry | undefined)[]> {
    let found: (StoredEntry | undefined)[] = [];
    const interest = { grouped: false, wants: ({ id }: StoredEntry) => ids.some((one) => keyOf(one) === keyOf(id)) };
    const obtained = this.#obtain(interest, call, () => {
      found = ids.map((id) => this.#finder.byId(type, id, call));
      return (found.length > 1 ? [...new Set(found)] : found).filter((entry) => entry !== undefined);
    });
    return whenReady(obtained, () => found);
  }

  *walk(type: SpaceType): Generator<StoredEntry> {
    this.#enter(undefined, false);
    for (const table of this.#ledger.tables.familyOf(type)) yield* table.committed.values();
  }

  async count(selection: Selection, call: FindCall): Promise<number> {
    this.#enter(call.transaction, false);
    return this.#finder.count(selection, call);
  }

  async revise(selection: Selection, revision: (entry: StoredEntry) => Draft, call: WriteCall): Promise<number> {
    this.#enter(call.transaction, true);
    const { transaction } = call;
    // Only these, or a busy container could keep the call waiting for ever.
    const blocking = [...this.#finder.holdsOn(selection)];
    const blocker = () => blocking.find(({ table, key }) => table.holds.get(key)?.yieldsTo(transaction) === false);
    const attempt = () => (blocker() && call.timeout > 0 ? undefined : this.#reviseNow(selection, revision, call));
    const outcome = attempt() ?? (await this.#announcer.waitingForLock.wait(undefined, call, attempt));
    if (!outcome) {
      const { committed, pending } = blocker() ?? blocking[0]!;
      throw this.#writer.refusal((committed ?? pending)!, 'lock', call.timeout);
    }
    await outcome.stored;
    return outcome.count;
  }

  async commit(transaction: Transaction, exceptions?: Exceptions): Promise<void> {
    if (this.#closed) throw this.#closed;
    if (transaction.terms.unrecorded) this.#ledger.unobserved(() => this.#claims.commit(transaction, exceptions));
    else this.#claims.commit(transaction, exceptions);
    return this.#announcer.announce();
  }

  async rollback(transaction: Transaction): Promise<void> {
    this.#claims.rollback(transaction);
    void this.#announcer.announce();
  }

  async applyTypes(): Promise<void> {
    this.#enter(undefined, false);
  }

  expect(selection: Selection): void {
    this.#enter(undefined, false);
    for (const table of this.#ledger.tables.familyOf(selection.type)) addFittingIndexes(table, selection);
  }

  async explain(selection: Selection): Promise<QueryPlan[]> {
    this.#enter(undefined, false);
    return this.#ledger.tables.familyOf(selection.type).map((table) => explain(table, selection));
  }

  watch(selection: Selection, wake: () => void): () => void {
    const watcher = { grouped: selection.grouped, wants: (entry: StoredEntry) => selects(selection, entry), wake };
    this.#announcer.watchers.add(watcher);
    return () => void this.#announcer.watchers.delete(watcher);
  }

  async hasWork(selection: Selection): Promise<boolean> {
    this.#enter(undefined, false);
    return this.#finder.hasWork(selection);
  }

  subscribe(listener: (change: Change) => void): () => void {
    this.#announcer.subscribers.add(listener);
    return () => void this.#announcer.subscribers.delete(listener);
  }

  caughtUp(): Promise<void> {
    return this.#announcer.notified;
  }

  async parked(lot: string): Promise<Parking[]> {
    return [...this.#ledger.parkings.inLot(lot)];
  }

  parkedCount(lot: string): number {
    return this.#ledger.parkings.inLot(lot).size;
  }

  async unpark(lot: string, ids: readonly EntryId[] | undefined, fate: 'replay' | 'discard'): Promise<number> {
    this.#enter(undefined, false);
    const count = unpark(this.#ledger, lot, ids, fate);
    await this.#announcer.announce();
    return count;
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = new SpaceUnitError(`The space "${this.#name}" has been stopped`);
    this.#announcer.failAll(this.#closed);
    for (const transaction of this.#claims.transactions()) transaction.doom(this.#closed);
    await this.#journal?.close();
    this.#leases.stop();
    this.#ledger.capacity.close();
  }

  #enter(transaction: Transaction | undefined, writes: boolean): void {
    if (this.#closed) throw this.#closed;
    transaction?.enlist(this, writes);
    this.#catchUp();
  }

  /** Follows new declarations, and removes the entries whose lease is over. */
  #catchUp(): void {
    if (this.#closed) return;
    if (this.#ledger.tables.catchUp()) this.#ledger.parkings.regroup();
    for (let due; (due = this.#leases.firstDue());) {
      this.#ledger.commitAtOnce({ before: due, after: undefined, expired: true });
    }
    if (this.#ledger.news.steps.length > 0) void this.#announcer.announce();
  }

  /** Acquires what `search` finds, waiting as long as the call allows while that is nothing. */
  #obtain(interest: Interest, call: FindCall, search: () => StoredEntry[], by?: Selection): Soon<StoredEntry[]> {
    const attempt = (): Soon<StoredEntry[]> | undefined => {
      this.#enter(call.transaction, false);
      const found = search();
      if (found.length === 0) return undefined;
      this.#claims.acquire(found, call.access, call.transaction, by);
      const stored = this.#ledger.news.steps.length > 0 ? this.#announcer.announce() : undefined;
      return stored ? stored.then(() => found) : found;
    };
    const found = attempt();
    if (found || call.timeout === 0) return found ?? [];
    return this.#announcer.finders.wait(interest, call, attempt).then((late) => late ?? []);
  }

  #reviseNow(selection: Selection, revision: (entry: StoredEntry) => Draft, call: WriteCall) {
    const matches = this.#finder.matches(selection, { ...call, access: 'exclusive-read', max: Infinity });
    const failure = this.#writer.writeAllOrNone(matches.map(revision), call);
    const stored = this.#announcer.announce();
    if (failure) throw failure;
    return { count: matches.length, stored };
  }

  /** Reverses steps that the disk refused, the latest first, and with them the transactions that build on them. */
  #undo(steps: readonly Step[], error: Error): void {
    const entries = steps.flatMap(({ before, after }) => after ?? before ?? []);
    const holds = entries.flatMap((entry) => this.#ledger.tables.of(entry.type).holdOn(entry) ?? []);
    const holders = new Set(holds.flatMap(({ owner, readers }) => owner ?? [...readers!]));
    for (const transaction of holders) this.#claims.rollback(transaction);
    for (const { before, after, parked, unparked } of steps.toReversed()) {
      this.#ledger.restore({ before: after, after: before, parked: unparked, unparked: parked });
    }
    void this.#announcer.announce();
    for (const transaction of holders) transaction.doom(error);
  }
}
