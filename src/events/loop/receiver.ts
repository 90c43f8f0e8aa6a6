import type { Transaction } from '../../space/transaction.js';
import { chooseBatch, chooseProbe, without } from './choose.js';
import type { Batch, Feed } from './feed.js';
import type { LoopSettings } from './loop-settings.js';
import type { Turn } from './recovery.js';
import type { Triage } from './triage.js';

/** Claims the next batch, passing over suspects that are resting. Nothing stays claimed between calls. */
export class Receiver {
  /** True while entries that were only looked at go back, which is no news to the loop. */
  givingBack = false;
  readonly #feed: Feed;
  readonly #triage: Triage;
  readonly #settings: LoopSettings;

  constructor(feed: Feed, triage: Triage, settings: LoopSettings) {
    this.#feed = feed;
    this.#triage = triage;
    this.#settings = settings;
  }

  async receive(): Promise<Batch | undefined> {
    const { recovery, suspects } = this.#triage;
    if (recovery.turn === 'oldest' || suspects.none) return this.#search('oldest');
    const other = await this.#search(recovery.turn);
    suspects.evidence.othersLeft = other !== undefined;
    return other ?? this.#search('oldest');
  }

  async #search(turn: Turn): Promise<Batch | undefined> {
    const { suspects, recovery } = this.#triage;
    const { batchSize: size, grouped } = this.#settings;
    // These hold what cannot go now, and with it its FIFO groups, so that the next claim reaches further.
    const holders = new Set<Transaction>();
    const seen = new Set<number>();
    try {
      for (;;) {
        const transaction = this.#feed.begin();
        holders.add(transaction);
        const reach = turn === 'probe' ? recovery.probeDepth : size;
        const claimed = await this.#feed.claim(transaction, suspects.none ? size : reach + suspects.isolated.length);
        if (claimed.length === 0) return undefined;
        if (suspects.none && claimed.length <= size && !claimed.some(({ fault }) => fault)) {
          holders.delete(transaction);
          return { transaction, deliveries: claimed, passedOver: [] };
        }

        const now = performance.now();
        for (const suspect of claimed.map((delivery) => suspects.of(delivery))) if (suspect) suspect.seenAt = now;
        if (await this.#triage.parkCondemned(transaction, claimed)) continue;
        const deliveries =
          turn === 'probe'
            ? chooseProbe(claimed, suspects, grouped)
            : chooseBatch(claimed, suspects, { size, grouped, retries: turn === 'oldest' });
        if (deliveries.length === 0) {
          // A shared read holds nothing back, so the next claim would bring the same entries.
          if (seen.has(claimed[0]!.metadata.stamp)) return undefined;
          seen.add(claimed[0]!.metadata.stamp);
          continue;
        }
        holders.delete(transaction);
        const probeDepth = turn === 'probe' ? claimed.length : undefined;
        return { transaction, deliveries, passedOver: without(claimed, deliveries), probeDepth };
      }
    } finally {
      if (holders.size > 0) await this.#giveBack(holders);
    }
  }

  #giveBack(holders: Iterable<Transaction>): Promise<unknown> {
    // Only for the length of the calls: a wake-up after them may be somebody's write.
    this.givingBack = true;
    const rollbacks = [...holders].map((holder) => holder.rollback());
    this.givingBack = false;
    return Promise.all(rollbacks);
  }
}
