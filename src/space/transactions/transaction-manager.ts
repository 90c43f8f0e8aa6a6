import { option, type OptionsOf, readOptions } from '../../common/declaration.js';
import { checkOptionNames, oneOf } from '../../common/options.js';
import { currentTransaction, Transaction } from './transaction.js';

export const DEFAULT_TRANSACTION_TIMEOUT = 90;

export const TRANSACTION_MANAGER_OPTIONS = {
  /** How many seconds a transaction may last unless it states its own timeout. */
  defaultTimeout: option.seconds().default(DEFAULT_TRANSACTION_TIMEOUT),
};

export type TransactionManagerOptions = OptionsOf<typeof TRANSACTION_MANAGER_OPTIONS>;

export interface TransactionOptions {
  /** In seconds. */
  readonly timeout?: number;
  /** Inside another transaction, `required` (the default) joins it and `requires-new` starts one beside it. */
  readonly propagation?: 'required' | 'requires-new';
}

export class TransactionManager {
  readonly defaultTimeout: number;
  readonly #open = new Set<Transaction>();

  constructor(options: TransactionManagerOptions = {}) {
    this.defaultTimeout = readOptions(TRANSACTION_MANAGER_OPTIONS, options).defaultTimeout;
  }

  /** Starts a transaction for the caller to commit or roll back. */
  begin(options: Pick<TransactionOptions, 'timeout'> = {}): Transaction {
    const { timeout } = checkOptionNames(options, ['timeout']);
    TRANSACTION_MANAGER_OPTIONS.defaultTimeout.check('timeout', timeout);
    return new Transaction({
      timeout: timeout ?? this.defaultTimeout,
      setting: timeout === undefined ? 'default-timeout' : 'its timeout option',
      manager: this,
      open: this.#open,
    });
  }

  /**
   * Runs `work` in a transaction, which commits when `work` resolves and rolls back when it fails. After a conflict
   * with another transaction it runs `work` again, for as long as the timeout allows.
   */
  async execute<T>(work: (transaction: Transaction) => T | Promise<T>, options: TransactionOptions = {}): Promise<T> {
    const { timeout, propagation = 'required' } = checkOptionNames(options, ['timeout', 'propagation']);
    const outer = currentTransaction();
    const joins =
      oneOf('propagation', propagation, ['required', 'requires-new']) === 'required' && outer?.terms.manager === this;
    const first = joins ? outer : this.begin({ timeout });
    for (let transaction = first; ;) {
      const wasMarked = transaction.isRollbackOnly();
      try {
        const result = await transaction.run(() => work(transaction));
        // Its outermost work need not be told of a rollback that it has asked for. The caller of joined work must.
        if (transaction.active && transaction.isRollbackOnly() && !wasMarked)
          await transaction.rollback(new Error('setRollbackOnly() was called'));
        else if (!joins) await transaction.commit();
        return result;
      } catch (error) {
        // Also one that was joined, or a caller that catches the error would commit half of this work.
        await (joins ? transaction.fail(error) : transaction.rollback(error));
        if (joins || !transaction.conflicted || first.timeLeft <= 0) throw error;
      }
      transaction = this.begin({ timeout });
      transaction.isRetry = true;
    }
  }

  /** Rolls back the transactions that are still open, whose timers would keep the process alive. */
  async destroy(): Promise<void> {
    const reason = new Error('its manager was destroyed');
    await Promise.all([...this.#open].map((transaction) => transaction.rollback(reason)));
  }
}
