import { deadlockOver } from '../refusals.js';
import type { Access, Call, Draft } from '../store.js';
import type { Partition } from './partition.js';
import { escaped, idKeyOf } from './sort-key.js';

/** Tells the server which locks the calls of this process wait for, so that it can find a deadlock. */
export class LockWaits {
  readonly #recorded = new Map<Call, { readonly id: string; readonly wait: string }>();
  #lastWait = 0;

  constructor(private readonly partition: Partition) {}

  async begin(call: Call & { access?: Access }, held: readonly Pick<Draft, 'type' | 'id'>[]): Promise<void> {
    const { transaction } = call;
    const session = transaction && this.partition.lockingSession(transaction);
    // Nobody waits for a transaction that holds nothing.
    if (!session) return;
    const wait = this.#recorded.get(call) ?? { id: session.id, wait: String(++this.#lastWait) };
    this.#recorded.set(call, wait);
    const entries = held.map(({ type, id }) => [escaped(type.name), idKeyOf(id)]);
    const [place] = await this.partition.run<number[]>('wait', { ...wait, entries, reads: call.access });
    if (place === undefined) return;
    const error = deadlockOver(held[place - 1]!);
    transaction.abort(error);
    throw error;
  }

  /** The transaction's later steps queue behind this, and its end clears what an outage leaves. */
  end(call: Call): void {
    const wait = this.#recorded.get(call);
    if (this.#recorded.delete(call) && call.transaction!.active) this.partition.run('wait', wait!).catch(() => {});
  }
}
