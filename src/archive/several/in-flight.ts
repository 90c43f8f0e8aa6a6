import { getOrAdd } from '../../common/collections.js';
import { keyOfId } from '../../query/ids.js';
import { marksOf } from '../../query/marks.js';
import type { Delivery } from '../../space/api/space-consumer.js';
import type { SpaceType } from '../../space/entries/types/space-type.js';
import type { StoredEntry } from '../../space/stores/store.js';
import type { Transaction } from '../../space/transactions/transaction.js';

interface Batch {
  readonly deliveries: Delivery[];
  handedOut: number;
}

/** Does for the batches of one lane what locks do for a container's: an id, or a FIFO group, is in one of them at a time. */
export class InFlight {
  readonly #batches = new Map<Transaction, Batch>();
  readonly #ids = new Map<SpaceType, Map<unknown, Transaction>>();
  readonly #groups = new Map<unknown, Transaction>();
  /** The stamps of the entries that last went back without an answer. */
  #returned = new Set<number>();

  constructor(private readonly isGrouped: boolean) {}

  isInAnother({ type, id, properties }: StoredEntry, transaction: Transaction | undefined): boolean {
    const holder = this.isGrouped ? this.#groups.get(type.groupOf(properties)) : this.#ids.get(type)?.get(keyOfId(id));
    return holder !== undefined && holder !== transaction;
  }

  /** How many entries a batch has, and how many of them are yet to be handed out. */
  batchOf(transaction: Transaction): { size: number; spare: number } {
    const { deliveries = [], handedOut = 0 } = this.#batches.get(transaction) ?? {};
    return { size: deliveries.length, spare: deliveries.length - handedOut };
  }

  /** Adds those whose ids the batch does not have yet. They stay until `end`, or until the transaction is rolled back. */
  add(transaction: Transaction, found: readonly Delivery[]): void {
    if (found.length === 0) return;
    transaction.assertActive();
    const { deliveries } = getOrAdd(this.#batches, transaction, () => {
      transaction.signal.addEventListener('abort', () => this.end(transaction));
      return { deliveries: [], handedOut: 0 };
    });
    for (const delivery of found) {
      const { type, id } = delivery.stored;
      const ids = getOrAdd(this.#ids, type, () => new Map());
      if (ids.has(keyOfId(id))) continue;
      ids.set(keyOfId(id), transaction);
      if (this.isGrouped) this.#groups.set(delivery.group, transaction);
      deliveries.push(delivery);
    }
  }

  handOut(transaction: Transaction, max: number, isRetry = false): Delivery[] {
    const batch = this.#batches.get(transaction);
    if (!batch) return [];
    const next = batch.deliveries.slice(batch.handedOut, batch.handedOut + max);
    batch.handedOut += next.length;
    // The store's own flag is also set when another archive's answer is stored.
    const isRepeat = ({ stamp, redelivered, properties }: StoredEntry): boolean =>
      isRetry || this.#returned.has(stamp) || (redelivered && !marksOf(properties));
    return next.map((delivery) => ({ ...delivery, redelivered: isRepeat(delivery.stored) }));
  }

  /** By default, all that was handed out goes back. */
  end(transaction: Transaction, returned?: readonly Delivery[]): void {
    const batch = this.#batches.get(transaction);
    if (!batch) return;
    this.#batches.delete(transaction);
    const back = returned ?? batch.deliveries.slice(0, batch.handedOut);
    if (back.length > 0) this.#returned = new Set(back.map(({ stored }) => stored.stamp));
    for (const { stored, group } of batch.deliveries) {
      this.#ids.get(stored.type)!.delete(keyOfId(stored.id));
      this.#groups.delete(group);
    }
  }
}
