import { memory } from '../../common/memory-budget.js';
import type { Loan, Transaction } from '../../space/transactions/transaction.js';
import type { Batch } from './feed.js';
import type { LoopSettings } from './loop-settings.js';

/** The least time between two warnings, in milliseconds. */
const QUIET = 60_000;
const MOST_BYTES = memory.overdraft / 16;

/** Ends a batch before `position` if it has added too much already. Entries that are tried again stay together. */
export function cutShort(batch: Batch, position: number): boolean {
  if (batch.retry || (batch.transaction.loan?.bytes ?? 0) <= MOST_BYTES) return false;
  batch.passedOver = batch.deliveries.slice(position).concat(batch.passedOver);
  batch.deliveries = batch.deliveries.slice(0, position);
  return true;
}

/** What a container's batches have added to a full memory. It claims nothing until that has been made up for. */
export class Debts {
  #loans: Loan[] = [];
  #warnedAt = -Infinity;

  constructor(
    private readonly settings: LoopSettings,
    private readonly wake: () => void,
  ) {}

  /** Called when a batch has ended. */
  note({ loan }: Transaction): void {
    if (loan) this.#loans.push(loan);
  }

  /** Whether the container has to wait. It is then woken when that may have changed. */
  areOwed(): boolean {
    if (this.#loans.length === 0) return false;
    this.#loans = this.#loans.filter((loan) => loan.isOwed(this.wake));
    return this.#loans.length > 0;
  }

  warn(): void {
    if (performance.now() < this.#warnedAt + QUIET) return;
    this.#warnedAt = performance.now();
    const { name, logger } = this.settings;
    logger.warn(
      { container: name },
      `${name} waits for room: its results have filled the memory for entries, and it goes on as they leave the space. ` +
        "Node's --max-old-space-size gives more.",
    );
  }
}
