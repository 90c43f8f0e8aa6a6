import { sum } from '../../../../common/collections.js';
import { memory } from '../../../../common/memory-budget.js';
import type { Tables } from '../tables.js';

const SWEEP_INTERVAL = 100;
/** Removals read the disk, so they go on for at most so many milliseconds, and then rest so many times as long. */
const [TURN, REST] = [20, 3];

/**
 * Ends the leases of evicted entries. They are out of sight on time, and are then removed a few blocks at a time, but no
 * faster than notify containers handle the events.
 */
export class Expiry {
  #first = Infinity;
  #hasLapsed = false;
  #restsUntil = 0;
  /** The bytes of removed entries that notify containers have yet to hear of. */
  #unheard = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly tables: Tables,
    private readonly sweep: () => void,
    private readonly notified: () => Promise<void>,
  ) {}

  expect(expiresAt: number): void {
    this.#first = Math.min(this.#first, expiresAt);
    this.#timer ??= setInterval(() => (this.#isIdle ? this.stop() : this.sweep()), SWEEP_INTERVAL).unref();
  }

  /** Comes before each call looks at the space. */
  catchUp(): void {
    if (this.#isIdle) return;
    const now = Date.now();
    if (this.#first <= now) {
      [this.#first, this.#hasLapsed] = [Infinity, true];
      for (const { evicted } of this.tables.all()) this.#first = Math.min(this.#first, evicted?.lapse(now) ?? Infinity);
    }
    const startedAt = performance.now();
    if (!this.#hasLapsed || startedAt < this.#restsUntil) return;
    try {
      this.#hasLapsed = !this.#removeUntil(startedAt + TURN);
    } catch {
      // They stay out of sight, and a disk that cannot be read fails the calls that need it.
    }
    const spent = performance.now() - startedAt;
    this.#restsUntil = this.#hasLapsed || spent > 1 ? startedAt + spent * (1 + REST) : 0;
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  get #isIdle(): boolean {
    return this.#first === Infinity && !this.#hasLapsed;
  }

  /** Returns whether none is left. */
  #removeUntil(endsAt: number): boolean {
    for (const { evicted } of this.tables.all()) {
      for (const block of evicted?.lapsed ? evicted.blocks.values() : []) {
        if (!block.lapsed?.size) continue;
        const { used, limit } = memory.notifications;
        if (performance.now() > endsAt || used + this.#unheard > 2 * limit) return false;
        const entries = evicted!.read(block, block.lapsed.list());
        for (const entry of entries) evicted!.recall(entry);
        void this.#countUntilHeard(sum(entries, ({ bytes }) => bytes));
      }
    }
    return true;
  }

  async #countUntilHeard(bytes: number): Promise<void> {
    this.#unheard += bytes;
    // The removals are sent to the journal at the end of this go.
    await Promise.resolve();
    await this.notified();
    this.#unheard -= bytes;
  }
}
