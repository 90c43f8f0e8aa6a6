import { BackOff } from './back-off.js';
import type { Streak } from './evidence.js';

const SHORT_REST = 50;
const TRIAL_STEP = 20;
const LONGEST_TRIAL_REST = 250;

/** One call that failed without saying why. */
interface Failure {
  readonly streak: Streak;
  readonly alone: boolean;
  /** How many of its entries have not gone through since. */
  outstanding: number;
}

/** What is known against one version of an entry. It is kept here because a rollback would undo it in the space. */
export class Suspect {
  /** Entries of one cohort are handed over together. Those without one go with the fresh entries. */
  cohort: object | undefined;
  /** Once set, the entry is parked when it is next claimed. */
  verdict: { error: unknown } | undefined;
  rejections = 0;
  failuresAlone = 0;
  seenAt = performance.now();
  readonly failures: Failure[] = [];
  #failuresInStreak = 0;
  #failedAt = 0;
  #rest = 0;
  #backOff: BackOff | undefined;

  /** `lane` is shared by entries that can only be tried one after another. */
  constructor(readonly lane: unknown) {}

  get isolated(): boolean {
    return this.cohort === this;
  }

  /** How often it has failed alone since anything last succeeded. */
  get unansweredFailures(): number {
    return this.failures.at(-1)?.streak.ended ? 0 : this.#failuresInStreak;
  }

  get dueAt(): number {
    // After a success the target is up, so a long rest has no purpose.
    return this.#failedAt + (this.unansweredFailures > 0 ? this.#rest : Math.min(this.#rest, SHORT_REST));
  }

  /** Whether it first failed after the last success. */
  get newcomer(): boolean {
    return this.failures[0]?.streak.ended === false;
  }

  /** How many times it failed and other entries then succeeded. */
  witnessed(aloneOnly = false): number {
    const telling = this.failures.filter(
      ({ streak, alone }) => streak.ended && !streak.discredited && (alone || !aloneOnly),
    );
    return new Set(telling.map(({ streak }) => streak)).size;
  }

  note(failure: Failure): void {
    const last = this.failures.at(-1);
    if (last?.streak !== failure.streak) this.#failuresInStreak = 0;
    if (!last?.alone || last.streak !== failure.streak) this.failures.push(failure);
    if (!failure.alone) return;
    this.failuresAlone++;
    this.#failuresInStreak++;
  }

  /** From now on it goes alone, after a rest. The first retry is immediate, so one hiccup keeps the order. */
  isolate(onTrial: boolean, longestRest: number): void {
    this.cohort = this;
    this.#failedAt = performance.now();
    if (this.failuresAlone + this.rejections === 1) this.#rest = 0;
    else if (!onTrial) this.#rest = (this.#backOff ??= new BackOff(longestRest)).next();
    else
      this.#rest = Math.min(Math.max(SHORT_REST, TRIAL_STEP * this.#failuresInStreak), LONGEST_TRIAL_REST, longestRest);
  }
}
