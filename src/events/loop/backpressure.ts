import { memory } from '../../common/memory-budget.js';
import type { Loan, Transaction } from '../../space/transactions/transaction.js';
import type { Batch, Feed } from './feed.js';
import type { LoopSettings } from './loop-settings.js';
import { NotificationFeed } from './notification-feed.js';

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

/** Keeps a container from claiming while its work would only add to a memory that is full. */
export class Backpressure {
  #loans: Loan[] = [];
  #warnedAt = -Infinity;

  constructor(
    private readonly feed: Feed,
    private readonly settings: LoopSettings,
    private readonly wake: () => void,
  ) {}

  /** Called when a batch has ended. */
  note({ loan }: Transaction): void {
    if (loan) this.#loans.push(loan);
  }

  /** Why the container has to wait, if it does. */
  reason(): string | undefined {
    if (this.#loans.length > 0) this.#loans = this.#loans.filter((loan) => loan.isOwed(this.wake));
    if (this.#loans.length > 0) return 'its results have filled the memory for entries';
    const listener = this.feed.volatile ? undefined : NotificationFeed.overrunByTakes();
    return listener && `the takes that ${listener} has yet to hear of have filled the memory for events`;
  }

  warn(reason: string): void {
    if (performance.now() < this.#warnedAt + QUIET) return;
    this.#warnedAt = performance.now();
    const { name, logger } = this.settings;
    logger.warn({ container: name }, `${name} waits for room: ${reason}. Node's --max-old-space-size gives more.`);
  }
}
