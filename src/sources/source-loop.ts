import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../common/errors.js';
import { SetupError } from '../common/faults.js';
import { untilAborted } from '../common/timeout.js';
import type { LoopSettings } from '../events/loop/loop-settings.js';
import type { GigaSpace } from '../space/api/giga-space.js';
import { feed } from './feeder.js';
import type { Source, SourceRecord } from './source.js';
import type { UnreadRecords } from './unread.js';
import { type Attempt, isWritten } from './write-records.js';

/** In milliseconds, as is the next. */
const FIRST_PAUSE = 100;
const IDLE_CHECK = 100;

interface Target {
  gigaSpace(): GigaSpace;
  readonly typeName: string;
  readonly unread: UnreadRecords;
}

/** Feeds a source for as long as its space is a primary, and begins again after each failure. */
export class SourceLoop {
  written = 0;
  /** Rises with each record that is done with. */
  activity = 0;
  failures = 0;
  inFlight = 0;
  /** Set from a failure until the next batch comes. */
  trouble: { readonly state: 'retrying' | 'needs-setup'; readonly nextAttemptAt: Date } | undefined;
  lastFailure: { readonly error: Error; readonly at: Date } | undefined;
  #hasEnded = false;
  #failuresInARow = 0;

  constructor(
    private readonly source: Source,
    private readonly target: Target,
    private readonly settings: Pick<LoopSettings, 'name' | 'logger' | 'recoveryInterval'>,
  ) {}

  get standingBy(): boolean {
    return this.target.gigaSpace().space.origin.mode === 'backup';
  }

  /** Resolves when the source has ended or the signal aborts. It never rejects. */
  async run(stop: AbortSignal): Promise<void> {
    this.#hasEnded = false;
    while (!stop.aborted && !this.#hasEnded) {
      const turn = new AbortController();
      const endTurn = (): void => turn.abort();
      const unwatch = this.target.gigaSpace().space.origin.onModeChange(endTurn);
      stop.addEventListener('abort', endTurn);
      try {
        if (this.standingBy) await untilAborted(new Promise(() => {}), turn.signal);
        else await this.#feed(turn.signal);
      } catch (error) {
        const { signal } = turn;
        if (!signal.aborted) await delay(this.#noteFailure(error), undefined, { signal }).catch(() => {});
      } finally {
        unwatch();
        stop.removeEventListener('abort', endTurn);
      }
    }
    this.trouble = undefined;
  }

  /** Resolves when the source has nothing more for now, or the signal aborts. */
  async idle(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && !this.#hasEnded && !this.standingBy) {
      if ((await untilAborted(this.lag(), signal)) === 0 && this.inFlight === 0) return;
      await delay(IDLE_CHECK, undefined, { signal }).catch(() => {});
    }
  }

  /** Undefined if the source cannot say. Why not is for its batches to report. */
  async lag(): Promise<number | undefined> {
    try {
      return await this.source.lag?.();
    } catch {
      return undefined;
    }
  }

  async #feed(signal: AbortSignal): Promise<void> {
    const { source, target } = this;
    const settle = async (attempts: readonly Attempt<SourceRecord>[]): Promise<void> => {
      const bad = attempts.filter(({ error }) => error).map(({ record }) => record);
      if (bad.length > 0) await target.unread.keep(bad, source, signal);
      this.written += attempts.filter(isWritten).length;
      this.activity += attempts.length;
      this.inFlight -= attempts.length;
      this.#failuresInARow = 0;
    };
    const onBatch = (records: number): void => {
      this.inFlight = records;
      if (!this.trouble) return;
      this.trouble = undefined;
      this.settings.logger.info({ container: this.settings.name }, `${this.settings.name} is reading again`);
    };
    try {
      await feed(source, { gigaSpace: target.gigaSpace(), typeName: target.typeName, settle, onBatch }, signal);
      this.#hasEnded = true;
    } finally {
      this.inFlight = 0;
    }
  }

  /** Returns how long to pause. */
  #noteFailure(cause: unknown): number {
    const { name, logger, recoveryInterval } = this.settings;
    const error = cause instanceof Error ? cause : new Error(messageOf(cause));
    const pause = Math.min(recoveryInterval, FIRST_PAUSE * 2 ** this.#failuresInARow++);
    const needsSetup = error instanceof SetupError;
    if (!this.trouble || error.message !== this.lastFailure?.error.message) {
      logger[needsSetup ? 'error' : 'warn'](
        { container: name },
        `${name} has failed, and keeps trying: ${error.message}`,
      );
    }
    this.failures++;
    this.lastFailure = { error, at: new Date() };
    this.trouble = { state: needsSetup ? 'needs-setup' : 'retrying', nextAttemptAt: new Date(Date.now() + pause) };
    return pause;
  }
}
