import { messageOf } from '../../common/errors.js';
import type { Logger } from '../../common/logger.js';
import { settlesWithin } from '../../common/timeout.js';
import { startTimer } from '../../common/timer.js';
import type { EmbeddedSpace } from '../../space/api/embedded-space.js';
import type { Timing } from './timing.js';

/** A wait for a time of day looks at the clock this often, in milliseconds, as the clock may be set meanwhile. */
const CLOCK_RECHECK = 10_000;
/** And a run that is due looks this often whether the primary's lease has been renewed. */
const LEASE_RECHECK = 100;

export interface ScheduleStats {
  readonly state: 'waiting' | 'running' | 'standing-by' | 'stopped';
  /** Those that have ended, failed ones included. */
  readonly runs: number;
  readonly failures: number;
  readonly nextRunAt: Date | undefined;
  readonly lastSuccessAt: Date | undefined;
  readonly lastFailure: { readonly error: unknown; readonly at: Date } | undefined;
}

/** Calls a function at the times of a Timing, one call after another, while a space is the primary. */
export class Schedule {
  /** Aborts at the end of the current time as primary. */
  #term: AbortController | undefined;
  /** Each term's loop follows the one before, so a run never overlaps one that has outlasted its term. */
  #loops: Promise<void> = Promise.resolve();
  #unsubscribe: (() => void) | undefined;
  #stopping: Promise<void> | undefined;
  #isRunning = false;
  #runs = 0;
  #failures = 0;
  #nextRunAt: Date | undefined;
  #lastSuccessAt: Date | undefined;
  #lastFailure: ScheduleStats['lastFailure'];

  constructor(
    readonly name: string,
    private readonly timing: Timing,
    private readonly work: (signal: AbortSignal) => unknown,
    /** Without a space, it is always the primary. */
    private readonly space: EmbeddedSpace | undefined,
    private readonly logger: Logger,
  ) {}

  start(): void {
    this.#unsubscribe = this.space?.onModeChange(() => this.#followMode());
    this.#followMode();
  }

  /** Starts no further run, and waits for one that is under way. */
  stop(): Promise<void> {
    return (this.#stopping ??= this.#stop());
  }

  stats(): ScheduleStats {
    const atRest = this.#stopping ? 'stopped' : this.#term ? 'waiting' : 'standing-by';
    return {
      state: this.#isRunning ? 'running' : atRest,
      runs: this.#runs,
      failures: this.#failures,
      nextRunAt: this.#nextRunAt,
      lastSuccessAt: this.#lastSuccessAt,
      lastFailure: this.#lastFailure,
    };
  }

  #followMode(): void {
    this.#term?.abort();
    const term = (this.#term = this.space?.mode === 'backup' ? undefined : new AbortController());
    if (term) this.#loops = this.#loops.then(() => this.#loop(term.signal));
  }

  async #loop(signal: AbortSignal): Promise<void> {
    for (let due = this.timing.next(undefined); due !== undefined; due = this.timing.next(due)) {
      this.#nextRunAt = new Date(due);
      await this.#waitUntil(due, signal);
      // A primary that was frozen, or is cut off from the grid, does not know yet whether another has taken over.
      while (!signal.aborted && this.space?.holdsLease === false) await pause(LEASE_RECHECK, signal);
      this.#nextRunAt = undefined;
      if (signal.aborted) return;
      await this.#run(signal);
    }
  }

  async #waitUntil(due: number, signal: AbortSignal): Promise<void> {
    if (!this.timing.followsClock) return pause(due - Date.now(), signal);
    while (!signal.aborted && Date.now() < due) await pause(Math.min(due - Date.now(), CLOCK_RECHECK), signal);
  }

  async #run(term: AbortSignal): Promise<void> {
    // A signal for each run, so that the listeners that a run leaves on it do not pile up.
    const run = new AbortController();
    const abort = (): void => run.abort();
    term.addEventListener('abort', abort);
    this.#isRunning = true;
    try {
      await this.work(run.signal);
      this.#lastSuccessAt = new Date();
    } catch (error) {
      const hasObeyed = run.signal.aborted && (error as Error | undefined)?.name === 'AbortError';
      if (!hasObeyed) this.#fail(error);
    } finally {
      term.removeEventListener('abort', abort);
      this.#isRunning = false;
      this.#runs++;
    }
  }

  #fail(error: unknown): void {
    this.#failures++;
    this.#lastFailure = { error, at: new Date() };
    this.logger.error({ err: error, schedule: this.name }, `@Scheduled ${this.name} failed: ${messageOf(error)}`);
  }

  async #stop(): Promise<void> {
    this.#unsubscribe?.();
    this.#term?.abort();
    const { shutdownTimeout } = this.timing;
    if (await settlesWithin(shutdownTimeout, this.#loops)) return;
    const message = `@Scheduled ${this.name} is still running after its shutdownTimeout of ${shutdownTimeout} ms`;
    this.logger.warn({ schedule: this.name }, `${message}. The unit stops without it.`);
  }
}

/** Resolves after a time of any length, or once the signal aborts. */
function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const stopTimer = startTimer(Math.max(0, milliseconds), end);
    signal.addEventListener('abort', end);
    function end(): void {
      stopTimer();
      signal.removeEventListener('abort', end);
      resolve();
    }
  });
}
