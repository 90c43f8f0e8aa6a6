import { AsyncLocalStorage } from 'node:async_hooks';
import { setMaxListeners } from 'node:events';
import { startTimer } from '../../common/timer.js';
import { TransactionConflictError, TransactionError, TransactionTimeoutError } from '../errors.js';
import type { PartitionForwarding } from '../stores/forwarding.js';
import type { ClaimOutcomes, TransactionParticipant } from '../stores/store.js';

const ambient = new AsyncLocalStorage<Transaction | undefined>();

/** The transaction that the caller runs in. A timer that was set in a committed one runs in none. */
export function currentTransaction(): Transaction | undefined {
  const transaction = ambient.getStore();
  return transaction?.committed ? undefined : transaction;
}

/** Runs `work` so that the calls in it join no transaction of its caller. */
export function outsideTransaction<T>(work: () => T): T {
  return ambient.run(undefined, work);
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

/** @internal What a container's transaction has added to a memory that was full. */
export interface Loan {
  /** Less what it has taken, and those of its results that have left the space. */
  bytes: number;
  /** Whether some is left and the memory is still full. If so, `wake` is called when room is next made. */
  isOwed(wake: () => void): boolean;
}

/** What a call may have to do with a transaction. */
export interface CallContext {
  readonly transaction?: Transaction | undefined;
  /** For a listener's call outside its container's transaction: that transaction, which cannot end while it waits. */
  readonly heldUp?: Transaction | undefined;
}

/** The terms that say what a write need not wait for. */
export function exemptionsOf({ heldUp, transaction }: CallContext): Pick<TransactionTerms, 'host' | 'unpausable'> {
  return (heldUp ?? transaction)?.terms ?? {};
}

/** A unit of work whose writes and takes stand or fall together. */
export class Transaction {
  /** @internal */
  readonly terms: TransactionTerms;

  /** @internal Set for work that is run again after a conflict: what it reads, it locks exclusively. */
  isRetry = false;

  /** @internal Whether it was rolled back for what its work asked of it, which a repeat would ask again. */
  wasMisused = false;

  /** @internal What work that had joined it threw, if that is why it was rolled back. */
  joinedFailure: { readonly error: unknown } | undefined;

  /** @internal */
  loan: Loan | undefined;

  /** @internal Sends the writes that were put off. Each later call on a grid waits for it. */
  beforeCall: (() => Promise<void> | undefined) | undefined;

  /** Each store that takes part, and whether it was written to. */
  readonly #stores = new Map<TransactionParticipant, boolean>();
  #deadline = Infinity;
  #stopTimer: (() => void) | undefined;
  #isRollbackOnly = false;
  #companion: Transaction | undefined;
  #state: 'active' | 'committed' | 'rolled-back' = 'active';
  #failure: TransactionError | undefined;
  #abortReason: Error | undefined;
  #controller: AbortController | undefined;

  /** @internal */
  constructor(terms: TransactionTerms) {
    this.terms = terms;
    this.startClock();
    terms.open?.add(this);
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

  /** Lets the work go on, and has the transaction roll back where it would commit. */
  setRollbackOnly(): void {
    this.#isRollbackOnly = true;
  }

  isRollbackOnly(): boolean {
    return this.#isRollbackOnly;
  }

  isCompleted(): boolean {
    return !this.active;
  }

  /** @internal Counts the timeout from now, or from so many milliseconds on. A store that takes part is not told. */
  startClock(delay = 0): void {
    if (!this.active) return;
    const time = delay + this.terms.timeout * 1000;
    this.#stopTimer?.();
    this.#deadline = performance.now() + time;
    this.#stopTimer = startTimer(time, () => this.#expire());
  }

  /** @internal If this one is rolled back, so is the other. */
  takesWith(other: Transaction): void {
    this.#companion = other;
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
    this.#end();
    const released = [...this.#stores.keys()].map((store) => store.rollback(this));
    this.#controller?.abort(this.#failure);
    await Promise.all([...released, this.#companion?.fail(reason)]);
  }

  /** @internal */
  async settle(outcomes?: ClaimOutcomes & { concerns(store: object): boolean }): Promise<void> {
    // A blocked event loop holds the timer up, but not the clock.
    if (performance.now() > this.#deadline) this.#expire();
    if (this.#isRollbackOnly) await this.rollback(new Error('setRollbackOnly() was called'));
    this.assertActive();
    this.#state = 'committed';
    this.#end();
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

  /** @internal Rolls back over an error of work that has joined it. */
  fail(error: unknown): Promise<void> {
    if (this.active) this.joinedFailure = { error };
    return this.rollback(error);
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

  #end(): void {
    this.#stopTimer?.();
    this.terms.open?.delete(this);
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
