import { AsyncLocalStorage } from 'node:async_hooks';
import { setMaxListeners } from 'node:events';
import { startTimer } from '../../common/timer.js';
import { TransactionConflictError, TransactionError, TransactionTimeoutError } from '../errors.js';
import type { PartitionForwarding } from '../stores/forwarding.js';
import type { ClaimOutcomes, TransactionParticipant } from '../stores/store.js';

const ambient = new AsyncLocalStorage<Transaction>();

/** The transaction that the caller runs in. A timer that was set in a committed one runs in none. */
export function currentTransaction(): Transaction | undefined {
  const transaction = ambient.getStore();
  return transaction?.committed ? undefined : transaction;
}

export interface TransactionTerms {
  /** In seconds. */
  readonly timeout: number;
  /** The setting that the timeout came from, for messages. */
  readonly setting: string;
  /** Every GigaSpace with this manager joins. */
  readonly manager: object | undefined;
  /** The GigaSpace of the container that began it, which joins in any case. */
  readonly host?: object;
  /** The partition of that container, if it works on one. Writes to others are forwarded even before it holds anything. */
  readonly home?: PartitionForwarding | undefined;
  /** It may hold and commit only while this process is its partition's primary. */
  readonly primaryOnly?: boolean | undefined;
  /** Its changes are not written behind. */
  readonly unrecorded?: boolean;
  /** It writes even while a notify container makes writers wait, as its commit is what lets them go on. */
  readonly unpausable?: boolean | undefined;
  /** Holds it for as long as its timer runs. */
  readonly open?: Set<Transaction>;
}

/** A unit of work whose writes and takes stand or fall together. */
export class Transaction {
  /** @internal */
  readonly terms: TransactionTerms;

  /** @internal Set for work that is run again after a conflict: what it reads, it locks exclusively. */
  isRetry = false;

  /** @internal Whether it was rolled back for what its work asked of it, which a repeat would ask again. */
  wasMisused = false;

  /** @internal Sends the writes that were put off. Each later call on a grid waits for it. */
  beforeCall: (() => Promise<void> | undefined) | undefined;

  /** Each store that takes part, and whether it was written to. */
  readonly #stores = new Map<TransactionParticipant, boolean>();
  readonly #deadline: number;
  readonly #stopTimer: () => void;
  #state: 'active' | 'committed' | 'rolled-back' = 'active';
  #failure: TransactionError | undefined;
  #abortReason: Error | undefined;
  #controller: AbortController | undefined;

  /** @internal */
  constructor(terms: TransactionTerms) {
    this.terms = terms;
    this.#deadline = performance.now() + terms.timeout * 1000;
    const stopTimer = startTimer(terms.timeout * 1000, () => this.#expire());
    terms.open?.add(this);
    this.#stopTimer = () => {
      stopTimer();
      terms.open?.delete(this);
    };
  }

  get active(): boolean {
    return this.#state === 'active';
  }

  /** @internal */
  get committed(): boolean {
    return this.#state === 'committed';
  }

  /** @internal Whether it was rolled back to let another transaction go on, so that its work is worth running again. */
  get conflicted(): boolean {
    return this.#failure instanceof TransactionConflictError;
  }

  /** @internal In milliseconds. */
  get timeLeft(): number {
    return this.#deadline - performance.now();
  }

  /** Aborts when the transaction is rolled back. After a timeout, its reason is a TransactionTimeoutError. */
  get signal(): AbortSignal {
    if (!this.#controller) {
      this.#controller = new AbortController();
      setMaxListeners(0, this.#controller.signal);
      if (this.#failure) this.#controller.abort(this.#failure);
    }
    return this.#controller.signal;
  }

  /** Runs `work` so that the calls in it join this transaction. It neither commits nor rolls back. */
  async run<T>(work: () => T | Promise<T>): Promise<T> {
    return ambient.run(this, work);
  }

  /** @throws TransactionTimeoutError if it comes too late. */
  commit(): Promise<void> {
    return this.settle();
  }

  /** Undoes the writes and puts the taken entries back. It does nothing once the transaction has ended. */
  async rollback(reason?: unknown): Promise<void> {
    if (!this.active) return;
    const detail = reason instanceof Error ? `: ${reason.message}` : '';
    this.#state = 'rolled-back';
    this.#failure =
      reason instanceof TransactionError
        ? reason
        : new TransactionError(`The transaction was rolled back${detail}`, { cause: reason });
    this.#stopTimer();
    const released = [...this.#stores.keys()].map((store) => store.rollback(this));
    this.#controller?.abort(this.#failure);
    await Promise.all(released);
  }

  /** @internal */
  async settle(outcomes?: ClaimOutcomes & { concerns(store: object): boolean }): Promise<void> {
    // A blocked event loop holds the timer up, but not the clock.
    if (performance.now() > this.#deadline) this.#expire();
    this.assertActive();
    this.#state = 'committed';
    this.#stopTimer();
    // Spaces commit in turn, those written to first: a crash in between repeats a move and never loses it.
    const stores = [...this.#stores].sort(([, a], [, b]) => Number(b) - Number(a));
    try {
      for (const [store] of stores) {
        if (this.#abortReason) throw this.#abortReason;
        await store.commit(this, outcomes?.concerns(store) ? outcomes : undefined);
      }
    } catch (error) {
      this.#state = 'active';
      await this.rollback(error);
      throw error;
    }
  }

  /** @internal Rolls back, or stops a commit that is between two spaces. */
  abort(error: Error): void {
    this.#abortReason = error;
    void this.rollback(error);
  }

  /** @internal */
  enlist(store: TransactionParticipant, writes: boolean): void {
    this.assertActive();
    if (writes || !this.#stores.has(store)) this.#stores.set(store, writes);
  }

  /** @internal */
  assertActive(): void {
    if (!this.active) throw this.#failure ?? new TransactionError('The transaction has been committed already');
  }

  #expire(): void {
    const { timeout, setting } = this.terms;
    const message = `The transaction was rolled back after ${timeout} s, the limit that ${setting} sets`;
    void this.rollback(new TransactionTimeoutError(message));
  }
}

/** Runs `work` in a transaction that no GigaSpace joins, and commits unless it fails. */
export async function transact<T>(
  terms: Omit<TransactionTerms, 'manager'>,
  work: (transaction: Transaction) => Promise<T>,
): Promise<T> {
  const transaction = new Transaction({ ...terms, manager: undefined });
  try {
    const result = await work(transaction);
    await transaction.commit();
    return result;
  } finally {
    await transaction.rollback();
  }
}
