import { memory } from '../../../common/memory-budget.js';
import type { Loan, Transaction } from '../../transactions/transaction.js';
import type { Draft } from '../store.js';

/** How far past the limit containers work freely, so that writers who keep a space full do not slow them. */
const FREE = memory.overdraft / 2;
/** Where the heap is in danger. Only a single call of a listener gets this far. */
const CEILING = 3 * memory.overdraft;

/**
 * Lets containers write into a space whose memory is full, as their commits are what makes room. What a transaction adds
 * there is a loan, and its container claims no more until as many bytes of its results have left the space. So a chain of
 * containers always moves at its end, and none adds more than one batch.
 */
export class Overdraft {
  readonly #loans = new WeakMap<Draft, Loan>();
  readonly #wakes = new Set<() => void>();
  #lent = 0;

  /** `beyond` gives the bytes by which the memory is overfull. */
  constructor(private readonly beyond: () => number) {}

  /** Returns false if even a container may not add so much. */
  lend(entry: Draft, growth: number, transaction: Transaction): boolean {
    const beyond = this.beyond() + growth;
    if (beyond <= FREE) return true;
    if (beyond > CEILING) return false;
    const loan = (transaction.loan ??= this.#open());
    loan.bytes += growth;
    this.#loans.set(entry, loan);
    this.#lent++;
    return true;
  }

  /** Hears of each version that leaves. */
  repay(entry: Draft): void {
    const loan = this.#lent > 0 && this.#loans.get(entry);
    if (!loan) return;
    loan.bytes -= entry.bytes;
    this.#loans.delete(entry);
    this.#lent--;
  }

  signalRoom(): void {
    if (this.#wakes.size === 0) return;
    for (const wake of this.#wakes) wake();
    this.#wakes.clear();
  }

  #open(): Loan {
    const loan: Loan = {
      bytes: 0,
      isOwed: (wake) => {
        const isOwed = loan.bytes > 0 && this.beyond() > FREE;
        if (isOwed) this.#wakes.add(wake);
        return isOwed;
      },
    };
    return loan;
  }
}
