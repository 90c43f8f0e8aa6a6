import { runsOfOneType } from '../arrange.js';
import type { Access, ClaimOutcomes, Selection, StoredEntry } from '../store.js';
import type { Transaction } from '../../transactions/transaction.js';
import type { Hold } from './hold.js';
import type { State } from './state.js';

/** The holds of open transactions, from their first read, take or write to their end. */
export class Claims {
  readonly #holds = new Map<Transaction, Hold[]>();

  constructor(private readonly state: State) {}

  transactions(): Transaction[] {
    return [...this.#holds.keys()];
  }

  holdsOf(transaction: Transaction | undefined): readonly Hold[] {
    return (transaction && this.#holds.get(transaction)) ?? [];
  }

  /** Does what `access` asks to entries that the caller was allowed to find. */
  acquire(entries: readonly StoredEntry[], access: Access, transaction: Transaction | undefined, by?: Selection): void {
    if (access !== 'take' && !(transaction && (access === 'exclusive-read' || access === 'repeatable-read'))) return;
    for (const run of runsOfOneType(entries)) {
      const table = this.state.tables.of(run[0]!.type);
      const holds = run.map((entry) => table.holdOn(entry));
      table.unlist(holds.some(Boolean) ? run.filter((_, place) => !holds[place]) : run);
      run.forEach((entry, place) => {
        if (!transaction) this.state.commit({ before: entry, after: undefined });
        else this.#lock(holds[place] ?? table.hold(entry, entry), access, transaction, by);
      });
    }
  }

  /** Makes `entry` what stands if the transaction commits. `previous` is the version that it saw. */
  stage(entry: StoredEntry, previous: StoredEntry | undefined, transaction: Transaction): void {
    const table = this.state.tables.of(entry.type);
    let hold = table.holdOn(entry);
    if (!hold) {
      if (previous) table.unlist([previous]);
      hold = table.hold(previous, entry);
    }
    this.#own(hold, transaction);
    this.#dropPending(hold);
    this.state.admit((hold.pending = entry));
    this.state.events.entries.push(entry);
  }

  commit(transaction: Transaction, { release = [], park = [], archived = [], letGo = [] }: ClaimOutcomes = {}): void {
    const [released, stored, given] = [new Set(release), new Set(archived), new Set(letGo)];
    const exitOf = (entry: StoredEntry) => (stored.has(entry) ? 'archived' : given.has(entry) ? 'letGo' : 'taken');
    const parkings = new Map(park.map((parking) => [parking.entry, parking]));
    this.#end(transaction, (hold) => {
      const { committed, pending } = hold;
      const parked = committed && parkings.get(committed);
      if (parked) {
        this.#dropPending(hold);
        this.state.commit({ before: committed, after: undefined, parked });
      } else if (pending === committed || (!pending && released.has(committed!))) {
        this.#undo(hold);
      } else if (hold.taken) {
        this.state.commit({ before: committed, after: undefined, exit: exitOf(committed!) });
        if (pending) this.state.commit({ before: undefined, after: pending });
      } else {
        this.state.commit({ before: committed, after: pending });
      }
    });
  }

  rollback(transaction: Transaction): void {
    this.#end(transaction, (hold) => this.#undo(hold));
  }

  #end(transaction: Transaction, settle: (hold: Hold) => void): void {
    const { events } = this.state;
    for (const hold of this.holdsOf(transaction)) {
      events.holdEnded = true;
      events.groupFreed ||= hold.group !== undefined;
      if (hold.readers?.delete(transaction) && hold.readers.size > 0) {
        // The last reader left may be waiting to take it.
        events.entries.push(hold.committed!);
      } else {
        hold.table.endHold(hold);
        settle(hold);
      }
    }
    this.#holds.delete(transaction);
  }

  #undo(hold: Hold): void {
    this.#dropPending(hold);
    if (!hold.committed) return;
    if (hold.taken) hold.committed.markRedelivered();
    this.state.free(hold.committed);
  }

  #lock(hold: Hold, access: Access, transaction: Transaction, by: Selection | undefined): void {
    if (access === 'repeatable-read') {
      if (hold.owner || hold.readers?.has(transaction)) return;
      (hold.readers ??= new Set()).add(transaction);
      hold.table.shared.add(hold);
      this.#list(hold, transaction);
      return;
    }
    this.#own(hold, transaction);
    if (by?.grouped) hold.groupedBy = by;
    if (access !== 'take') return;
    this.#dropPending(hold);
    hold.pending = undefined;
    hold.taken = hold.committed !== undefined;
  }

  #own(hold: Hold, transaction: Transaction): void {
    if (hold.readers) hold.table.shared.delete(hold);
    else if (!hold.owner) this.#list(hold, transaction);
    hold.readers = undefined;
    hold.owner = transaction;
  }

  #list(hold: Hold, transaction: Transaction): void {
    const holds = this.#holds.get(transaction);
    if (holds) holds.push(hold);
    else this.#holds.set(transaction, [hold]);
  }

  #dropPending({ pending, committed }: Hold): void {
    if (pending && pending !== committed) this.state.drop(pending);
  }
}
