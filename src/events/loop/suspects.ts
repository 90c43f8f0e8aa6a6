import type { Delivery } from './feed.js';
import { Evidence } from './evidence.js';
import { Suspect } from './suspect.js';

/** With no other work to compare with, an entry must fail this often after the last success. */
const CONFIRMATIONS = 2;
/** So few entries cannot make a retry storm, so their own rests are pause enough. */
const HANDFUL = 3;

/** Narrows failures down to single entries, and decides when one is to be parked. */
export class Suspects {
  readonly evidence = new Evidence();
  readonly #byStamp = new Map<number, Suspect>();
  readonly #maxAttempts: number;
  readonly #longestRest: number;

  constructor(maxAttempts: number, longestRest: number) {
    this.#maxAttempts = maxAttempts;
    this.#longestRest = longestRest;
  }

  get none(): boolean {
    return this.#byStamp.size === 0;
  }

  get isolated(): Suspect[] {
    return [...this.#byStamp.values()].filter((suspect) => suspect.isolated);
  }

  /** The entries that were in a failed call and have neither gone through nor been parked. */
  get accused(): Suspect[] {
    return [...this.#byStamp.values()].filter(({ failures, rejections }) => failures.length + rejections > 0);
  }

  /** When the next entry ends its rest. */
  get nextDueAt(): number {
    const now = performance.now();
    return this.isolated.reduce((next, { dueAt }) => (dueAt > now ? Math.min(next, dueAt) : next), Infinity);
  }

  of(delivery: Delivery): Suspect | undefined {
    return this.#byStamp.get(delivery.metadata.stamp);
  }

  forget(delivery: Delivery): void {
    this.#byStamp.delete(delivery.metadata.stamp);
  }

  /** Drops entries that were taken, replaced or expired behind the container's back. */
  forgetUnseenSince(time: number): void {
    for (const [stamp, { seenAt }] of this.#byStamp) if (seenAt < time) this.#byStamp.delete(stamp);
  }

  succeeded(deliveries: readonly Delivery[], mark: number): void {
    this.evidence.succeeded(mark);
    if (this.none) return;
    for (const delivery of deliveries) {
      for (const failure of this.of(delivery)?.failures ?? []) {
        if (--failure.outstanding === 0) this.evidence.discredit(failure.streak);
      }
      this.forget(delivery);
    }
  }

  keepTogether(deliveries: readonly Delivery[]): void {
    const cohort = {};
    for (const delivery of deliveries) this.#open(delivery).cohort = cohort;
  }

  halve(deliveries: readonly Delivery[]): void {
    const middle = deliveries.length >> 1;
    this.keepTogether(deliveries.slice(0, middle));
    this.keepTogether(deliveries.slice(middle));
  }

  /** Counts an attempt against an entry that was rejected by name, or alone. */
  rejected(delivery: Delivery, error: unknown, isolate: boolean): Suspect {
    const suspect = this.#open(delivery);
    if (++suspect.rejections >= this.#maxAttempts) suspect.verdict = { error };
    if (isolate) suspect.isolate(true, this.#longestRest);
    return suspect;
  }

  /** Notes a plain error, and returns whether it is fresh news about the target. */
  failed(deliveries: readonly Delivery[], error: unknown): boolean {
    const alone = deliveries.length === 1;
    const failure = { streak: this.evidence.failed(), alone, outstanding: deliveries.length };
    const suspects = deliveries.map((delivery) => this.#open(delivery));
    for (const suspect of suspects) suspect.note(failure);

    const first = suspects[0]!;
    const { doubt } = this.evidence;
    const onTrial = first.witnessed() > 0 && first.unansweredFailures <= CONFIRMATIONS + doubt;
    if (!alone) {
      this.halve(deliveries);
      return !onTrial;
    }
    first.isolate(onTrial, this.#longestRest);
    if (this.#guilty(first, doubt)) first.verdict = { error };
    return !onTrial && (first.failuresAlone === 1 || this.accused.length > HANDFUL);
  }

  #guilty(suspect: Suspect, doubt: number): boolean {
    if (suspect.failuresAlone < this.#maxAttempts + doubt) return false;
    const witnessed = suspect.witnessed();
    if (witnessed >= Math.max(2, this.#maxAttempts - 1) + doubt && suspect.witnessed(true) > 0) return true;

    // The other work has run out. Less evidence must do, unless it looks as if the target has gone down since:
    // entries that had not failed before are failing, or many are left of a batch that got through in part.
    if (suspect.unansweredFailures < CONFIRMATIONS + doubt) return false;
    const accused = this.accused.filter(({ failures }) => failures.length > 0);
    if (accused.filter(({ newcomer }) => newcomer).length > 1) return false;
    return suspect.witnessed(true) > 0 || accused.length <= 2 * witnessed;
  }

  #open(delivery: Delivery): Suspect {
    const suspect = this.of(delivery) ?? new Suspect();
    this.#byStamp.set(delivery.metadata.stamp, suspect);
    return suspect;
  }
}
