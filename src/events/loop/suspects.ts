import type { Delivery } from './feed.js';
import { Evidence } from './evidence.js';
import { isCrowd, judge } from './judge.js';
import type { LoopSettings } from './loop-settings.js';
import { Suspect } from './suspect.js';

/** Narrows failures down to single entries, and decides when one is to be parked. */
export class Suspects {
  readonly evidence = new Evidence();
  readonly #byStamp = new Map<number, Suspect>();
  readonly #settings: LoopSettings;

  constructor(settings: LoopSettings) {
    this.#settings = settings;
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
    let targetFailed = false;
    for (const delivery of deliveries) {
      for (const failure of this.of(delivery)?.failures ?? []) {
        if (--failure.outstanding === 0 && this.evidence.discredit(failure.streak)) targetFailed = true;
      }
      this.forget(delivery);
    }
    if (targetFailed) this.#reunite();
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
    if (++suspect.rejections >= this.#settings.maxAttempts) suspect.verdict = { error };
    if (isolate) suspect.isolate(true, this.#settings.recoveryInterval);
    return suspect;
  }

  /** Notes a plain error, and returns whether it is fresh news about the target. */
  failed(deliveries: readonly Delivery[], error: unknown): boolean {
    const alone = deliveries.length === 1;
    const failure = { streak: this.evidence.failed(), alone, outstanding: deliveries.length };
    const suspects = deliveries.map((delivery) => this.#open(delivery));
    for (const suspect of suspects) suspect.note(failure);

    const first = suspects[0]!;
    if (!alone) {
      this.halve(deliveries);
      return first.witnessed() === 0;
    }
    if (first.failuresAlone > 1) this.evidence.fruitlessRetries++;
    const accused = this.accused.filter(({ failures }) => failures.length > 0);
    const finding = judge(first, accused, this.evidence, this.#settings.maxAttempts);
    first.isolate(finding !== 'unproven', this.#settings.recoveryInterval);
    if (finding === 'guilty') first.verdict = { error };
    // A handful of entries cannot make a retry storm, so their own rests are pause enough.
    return finding === 'unproven' && (first.failuresAlone === 1 || isCrowd(accused));
  }

  /** Entries that were split up over a fault of the target go in full batches again. */
  #reunite(): void {
    for (const suspect of this.#byStamp.values()) {
      if (suspect.rejections === 0 && suspect.failures.at(-1)?.streak.discredited) suspect.cohort = undefined;
    }
  }

  #open(delivery: Delivery): Suspect {
    const { stamp } = delivery.metadata;
    const suspect = this.of(delivery) ?? new Suspect(this.#settings.grouped ? delivery.group : stamp);
    this.#byStamp.set(stamp, suspect);
    return suspect;
  }
}
