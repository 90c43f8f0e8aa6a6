import { type EntryId, keyOfId, labelOf } from '../../query/ids.js';
import type { Key } from '../../query/values.js';
import { TransactionConflictError } from '../errors.js';
import { type Selection, selects, type StoredEntry, type Written } from '../stores/store.js';
import type { Transaction } from './transaction.js';
import type { SpaceType } from '../entries/types/space-type.js';

const byTransaction = new WeakMap<Transaction, Misses>();

/**
 * What a transaction has looked for in vain. No lock covers a missing entry, so two transactions could both create it,
 * and the second would overwrite the first unseen. That write ends its transaction with a conflict instead.
 */
export class Misses {
  readonly #ids = new Map<SpaceType, Set<Key>>();
  readonly #selections: Selection[] = [];
  /** The ids that it has found or written since its first miss. */
  readonly #known = new Map<SpaceType, Set<Key>>();

  private constructor(private readonly transaction: Transaction) {}

  /** Undefined until the transaction has missed something. */
  static of(transaction: Transaction | undefined): Misses | undefined {
    return transaction && byTransaction.get(transaction);
  }

  static noteIds(
    transaction: Transaction,
    type: SpaceType,
    ids: readonly EntryId[],
    found: readonly (StoredEntry | undefined)[],
  ): void {
    found.forEach((entry, place) => {
      if (entry) Misses.of(transaction)?.know(entry);
      else add(Misses.#begin(transaction).#ids, type, ids[place]!);
    });
  }

  static noteQuery(transaction: Transaction, selection: Selection, found: readonly StoredEntry[]): void {
    if (found.length === 0) Misses.#begin(transaction).#selections.push(selection);
    for (const entry of found) Misses.of(transaction)?.know(entry);
  }

  static #begin(transaction: Transaction): Misses {
    const misses = byTransaction.get(transaction) ?? new Misses(transaction);
    byTransaction.set(transaction, misses);
    return misses;
  }

  /** Whether a write of this entry has to tell what it replaces. */
  concerns({ type, id }: Pick<StoredEntry, 'type' | 'id'>): boolean {
    return this.#missedId(type, id) || this.#selections.some((selection) => type.isA(selection.type));
  }

  /** Whether it has looked for this id in vain, and not seen or written it since. */
  isMissing({ type, id }: Pick<StoredEntry, 'type' | 'id'>): boolean {
    return this.#missedId(type, id) && !this.#known.get(type)?.has(keyOfId(id));
  }

  /** @throws TransactionConflictError if one of the writes has replaced what the transaction had found missing. */
  check(outcomes: readonly (Written | Error)[]): void {
    for (const outcome of outcomes) {
      if (outcome instanceof Error) continue;
      const { entry, previous } = outcome;
      if (previous && this.#wasMissed(previous)) {
        const error = new TransactionConflictError(
          `The transaction was rolled back: it had not found ${labelOf(entry)}, which another has written meanwhile`,
        );
        this.transaction.abort(error);
        throw error;
      }
      this.know(entry);
    }
  }

  #wasMissed(entry: StoredEntry): boolean {
    if (this.#known.get(entry.type)?.has(keyOfId(entry.id))) return false;
    return this.#missedId(entry.type, entry.id) || this.#selections.some((selection) => selects(selection, entry));
  }

  #missedId(type: SpaceType, id: EntryId): boolean {
    return [...this.#ids].some(([named, keys]) => type.isA(named) && keys.has(keyOfId(id)));
  }

  /** Notes an entry that the transaction has seen after all. */
  know({ type, id }: Pick<StoredEntry, 'type' | 'id'>): void {
    add(this.#known, type, id);
  }
}

function add(ids: Map<SpaceType, Set<Key>>, type: SpaceType, id: EntryId): void {
  ids.set(type, (ids.get(type) ?? new Set()).add(keyOfId(id)));
}
