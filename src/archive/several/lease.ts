import { randomUUID } from 'node:crypto';
import { SharedRecord } from '../../space/api/shared-record.js';
import type { Space } from '../../space/api/space.js';

/** In milliseconds. */
const TERM = 3000;
const RENEWAL = 750;

/** Chooses one of the processes that see the same entries. Two may hold it for a moment, which only repeats a delivery. */
export class Lease {
  readonly #record: SharedRecord<{ holder: string }>;
  readonly #holder = randomUUID();
  readonly #wakes = new Set<() => void>();
  #heldUntil = 0;
  #timer: NodeJS.Timeout | undefined;
  #renewing: Promise<void> | undefined;

  constructor(space: Space, id: string) {
    this.#record = new SharedRecord(space, id);
  }

  get isHeld(): boolean {
    return performance.now() < this.#heldUntil;
  }

  /** Competes for it until every `wake` has been withdrawn, and calls them when it is won. */
  want(wake: () => void): Promise<void> {
    this.#wakes.add(wake);
    this.#timer ??= setInterval(() => void this.#renew(), RENEWAL).unref();
    return this.#renew();
  }

  withdraw(wake: () => void): void {
    this.#wakes.delete(wake);
    if (this.#wakes.size > 0) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
  }

  /** The containers themselves report a grid that does not answer. */
  #renew(): Promise<void> {
    return (this.#renewing ??= this.#write()
      .catch(() => {})
      .finally(() => (this.#renewing = undefined)));
  }

  async #write(): Promise<void> {
    const [startedAt, holder] = [performance.now(), this.#holder];
    const kept = await this.#record.read();
    if (kept && kept.content.holder !== holder) return;
    if (!(await this.#record.replace(kept?.version ?? 0, { holder }, TERM))) return;
    const wasHeld = this.isHeld;
    this.#heldUntil = startedAt + TERM;
    if (!wasHeld) for (const wake of this.#wakes) wake();
  }
}
