import type { Key } from '../../../query/values.js';
import type { Exit } from '../ledger.js';
import type { Access, FindCall, Selection, StoredEntry } from '../store.js';
import type { Transaction } from '../../transactions/transaction.js';
import type { Table } from './table.js';

/** What open transactions have done to one id. */
export class Lock {
  /** What stands if the owner commits. Undefined once it has taken the entry. */
  pending: StoredEntry | undefined;
  /** The transaction that has written, taken or exclusively read the entry. */
  owner: Transaction | undefined;
  /** The transactions that have read it, while it has no owner. */
  readers: Set<Transaction> | undefined;
  /** Whether the owner took the committed version, even if it has written another since. */
  taken = false;
  /** Whether the owner took it for updating, so that it stays in sight. */
  updating = false;
  /** The grouped selection that claimed it, and with it holds its whole FIFO group. */
  groupedBy: Selection | undefined;
  /** The FIFO group that the table lists it under. */
  group: Key | undefined;
  /** How the ledger counts the version that the owner took. */
  exit: Exit = 'taken';
  /** Its neighbours among the table's locks. */
  previous: Lock | undefined;
  next: Lock | undefined;

  constructor(
    readonly table: Table,
    readonly key: Key,
    /** What stands if the owner rolls back. Undefined for an entry that it wrote new. */
    readonly committed: StoredEntry | undefined,
  ) {
    this.pending = committed;
  }

  /** Whether a transaction may write, take or exclusively read the entry. */
  yieldsTo(transaction: Transaction | undefined): boolean {
    if (this.owner) return this.owner === transaction;
    return transaction !== undefined && this.readers?.size === 1 && this.readers.has(transaction);
  }

  /** The other transactions that have a lock on the entry. */
  holdersBeside(transaction: Transaction | undefined): Transaction[] {
    return (this.owner ? [this.owner] : [...(this.readers ?? [])]).filter((holder) => holder !== transaction);
  }

  /** Whether a read that locks has to wait: the entry exists and is not taken, and yet the read cannot have it. */
  delays({ transaction, access }: FindCall): boolean {
    return !!this.#inSight && !this.yieldsTo(transaction) && (!!this.owner || isExclusive(access));
  }

  /** The version that a call sees, or undefined if the entry is hidden from it. */
  versionFor(transaction: Transaction | undefined, access: Access): StoredEntry | undefined {
    const version = this.#versionFor(transaction, access);
    return version?.expiresAt !== undefined && version.expiresAt <= Date.now() ? undefined : version;
  }

  get #inSight(): StoredEntry | undefined {
    return this.pending || this.updating ? this.committed : undefined;
  }

  #versionFor(transaction: Transaction | undefined, access: Access): StoredEntry | undefined {
    if (this.yieldsTo(transaction) || access === 'dirty-read') return this.pending;
    if (isExclusive(access)) return undefined;
    if (access === 'look') return this.#inSight;
    return access === 'read-committed' || !this.owner ? this.committed : undefined;
  }
}

export function isExclusive(access: Access): boolean {
  return access === 'take' || access === 'exclusive-read';
}
