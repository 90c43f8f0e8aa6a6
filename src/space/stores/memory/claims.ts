import { setMarks } from '../../../query/marks.js';
import { runsOfOneType } from '../arrange.js';
import { type ClaimOutcomes, type FindCall, locks as takesLocks, type Selection, type StoredEntry } from '../store.js';
import type { Transaction } from '../../transactions/transaction.js';
import type { Lock } from './lock.js';
import type { State } from './state.js';

/** The locks of open transactions, from their first read, take or write to their end. */
export class Claims {
  readonly #locks = new Map<Transaction, Lock[]>();

  constructor(private readonly state: State) {}

  transactions(): Transaction[] {
    return [...this.#locks.keys()];
  }

  locksOf(transaction: Transaction | undefined): readonly Lock[] {
    return (transaction && this.#locks.get(transaction)) ?? [];
  }

  /** Does what a call asks to entries that the caller was allowed to find. */
  acquire(entries: readonly StoredEntry[], call: FindCall, by?: Selection): void {
    const { transaction } = call;
    if (!takesLocks(call)) return;
    for (const run of runsOfOneType(entries)) {
      const table = this.state.tables.of(run[0]!.type);
      table.unlist(run.some(({ lock }) => lock) ? run.filter(({ lock }) => !lock) : run);
      for (const entry of run) {
        if (!transaction) this.state.commit({ before: entry, after: undefined });
        else this.#grant(entry.lock ?? table.lock(entry, entry), call, transaction, by);
      }
    }
  }

  /** Makes `entry` what stands if the transaction commits. `previous` is the version that it saw. */
  stage(entry: StoredEntry, previous: StoredEntry | undefined, transaction: Transaction): void {
    const table = this.state.tables.of(entry.type);
    let lock = table.lockOn(entry);
    if (!lock) {
      if (previous) table.unlist([previous]);
      lock = table.lock(previous, entry);
    }
    this.#own(lock, transaction);
    this.#dropPending(lock);
    entry.lock = lock;
    this.state.admit((lock.pending = entry));
    this.state.events.entries.push(entry);
  }

  commit(transaction: Transaction, outcomes: ClaimOutcomes = {}): void {
    const { release = [], park = [], archived = [], letGo = [], mark = [] } = outcomes;
    for (const [entry, marks] of mark) {
      setMarks(entry.properties, marks);
      this.state.events.steps.push({ before: undefined, after: undefined, marked: entry });
    }
    const released = new Set(release);
    for (const { lock } of archived) if (lock?.owner === transaction) lock.exit = 'archived';
    for (const { lock } of letGo) if (lock?.owner === transaction) lock.exit = 'letGo';
    const parkings = new Map(park.map((parking) => [parking.entry, parking]));
    this.#end(transaction, (lock) => {
      const { committed, pending } = lock;
      const parked = committed && parkings.get(committed);
      if (parked) {
        this.#dropPending(lock);
        this.state.commit({ before: committed, after: undefined, parked });
      } else if (pending === committed || (!pending && released.has(committed!))) {
        this.#undo(lock);
      } else if (lock.taken) {
        // A result that replaces its event has only borrowed the difference.
        if (transaction.loan && !pending) transaction.loan.bytes -= committed!.bytes;
        this.state.commit({ before: committed, after: undefined, exit: lock.exit });
        if (pending) this.state.commit({ before: undefined, after: pending });
      } else {
        this.state.commit({ before: committed, after: pending });
      }
    });
  }

  rollback(transaction: Transaction): void {
    this.#end(transaction, (lock) => this.#undo(lock));
  }

  #end(transaction: Transaction, settle: (lock: Lock) => void): void {
    const { events } = this.state;
    for (const lock of this.locksOf(transaction)) {
      events.lockEnded = true;
      events.groupFreed ||= lock.group !== undefined;
      if (lock.readers?.delete(transaction) && lock.readers.size > 0) {
        // The last reader left may be waiting to take it.
        events.entries.push(lock.committed!);
      } else {
        lock.table.endLock(lock);
        settle(lock);
      }
    }
    this.#locks.delete(transaction);
  }

  #undo(lock: Lock): void {
    this.#dropPending(lock);
    if (!lock.committed) return;
    if (lock.taken) lock.committed.markRedelivered();
    this.state.free(lock.committed);
  }

  #grant(
    lock: Lock,
    { access, updating = false }: FindCall,
    transaction: Transaction,
    by: Selection | undefined,
  ): void {
    if (access === 'repeatable-read') {
      if (lock.owner || lock.readers?.has(transaction)) return;
      (lock.readers ??= new Set()).add(transaction);
      lock.table.shared.add(lock);
      this.#list(lock, transaction);
      return;
    }
    this.#own(lock, transaction);
    if (by?.grouped) lock.groupedBy = by;
    if (access !== 'take') return;
    this.#dropPending(lock);
    lock.pending = undefined;
    lock.updating = updating;
    lock.taken = lock.committed !== undefined;
  }

  #own(lock: Lock, transaction: Transaction): void {
    if (lock.readers) lock.table.shared.delete(lock);
    else if (!lock.owner) this.#list(lock, transaction);
    lock.readers = undefined;
    lock.owner = transaction;
  }

  #list(lock: Lock, transaction: Transaction): void {
    const locks = this.#locks.get(transaction);
    if (locks) locks.push(lock);
    else this.#locks.set(transaction, [lock]);
  }

  #dropPending({ pending, committed }: Lock): void {
    if (pending && pending !== committed) this.state.drop(pending);
  }
}
