/** How long a failure that proved to be the target's makes the container more careful, in milliseconds. */
const MEMORY = 60_000;
const MOST_EXTRA_FAILURES = 20;
const MOST_PATIENCE = 20_000;

/** Unexplained failures with no success between them. */
export interface Streak {
  readonly beganAt: number;
  lastFailedAt: number;
  /** A call that began after the last of these failures has succeeded. */
  ended: boolean;
  /** Entries that failed in it have since gone through, so the target was at fault. */
  discredited: boolean;
}

/** What the order of successes and unexplained failures says about the target. */
export class Evidence {
  /** Retries of single entries that have failed since one last succeeded. */
  fruitlessRetries = 0;
  /** Whether the last search for entries other than the isolated suspects found any. */
  othersLeft = false;
  #failures = 0;
  #streak: Streak | undefined;
  #flaps: { at: number; lasted: number }[] = [];

  /** To be noted when a call begins, and given to `succeeded`. */
  get mark(): number {
    return this.#failures;
  }

  /** How many more failures it takes to blame an entry, as the target has lately failed by itself. */
  get doubt(): number {
    const flaps = this.#recentFlaps().length;
    return Math.min(MOST_EXTRA_FAILURES, flaps * (flaps + 1));
  }

  /** How long a streak must last before it is unlike the target's own lapses. One outage is not yet a habit. */
  get patience(): number {
    const lapses = this.#recentFlaps().map(({ lasted }) => lasted);
    return lapses.length < 2 ? 0 : Math.min(MOST_PATIENCE, 5 * Math.max(...lapses));
  }

  failed(): Streak {
    const now = performance.now();
    this.#failures++;
    this.#streak ??= { beganAt: now, lastFailedAt: now, ended: false, discredited: false };
    this.#streak.lastFailedAt = now;
    return this.#streak;
  }

  succeeded(mark: number): void {
    // A call that was already under way may have been answered just before the target went down.
    if (!this.#streak || mark !== this.#failures) return;
    this.#streak.ended = true;
    this.#streak = undefined;
  }

  /** Returns whether this is news. */
  discredit(streak: Streak): boolean {
    this.fruitlessRetries = 0;
    if (streak.discredited) return false;
    streak.discredited = true;
    const flap = { at: performance.now(), lasted: streak.lastFailedAt - streak.beganAt };
    this.#flaps = [...this.#recentFlaps().slice(-100), flap];
    return true;
  }

  #recentFlaps(): { at: number; lasted: number }[] {
    const since = performance.now() - MEMORY;
    return this.#flaps.filter(({ at }) => at > since);
  }
}
