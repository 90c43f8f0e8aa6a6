/** How long a failure that proved to be the target's makes the container more careful, in milliseconds. */
const MEMORY = 60_000;
const MOST_EXTRA_FAILURES = 20;

/** Unexplained failures with no success between them. */
export interface Streak {
  /** A call that began after the last of these failures has succeeded. */
  ended: boolean;
  /** Entries that failed in it have since gone through, so the target was at fault. */
  discredited: boolean;
}

/** What the order of successes and unexplained failures says about the target. */
export class Evidence {
  #failures = 0;
  #streak: Streak | undefined;
  #flaps: number[] = [];

  /** To be noted when a call begins, and given to `succeeded`. */
  get mark(): number {
    return this.#failures;
  }

  /** How many more failures it takes to blame an entry, as the target has lately failed by itself. */
  get doubt(): number {
    const since = performance.now() - MEMORY;
    const flaps = this.#flaps.filter((at) => at > since).length;
    return Math.min(MOST_EXTRA_FAILURES, flaps * (flaps + 1));
  }

  failed(): Streak {
    this.#failures++;
    return (this.#streak ??= { ended: false, discredited: false });
  }

  succeeded(mark: number): void {
    // A call that was already under way may have been answered just before the target went down.
    if (!this.#streak || mark !== this.#failures) return;
    this.#streak.ended = true;
    this.#streak = undefined;
  }

  discredit(streak: Streak): void {
    if (streak.discredited) return;
    streak.discredited = true;
    this.#flaps = [...this.#flaps.slice(-MOST_EXTRA_FAILURES), performance.now()];
  }
}
