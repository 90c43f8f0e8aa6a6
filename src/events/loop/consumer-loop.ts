import { setImmediate as nextTurn } from 'node:timers/promises';
import { SpaceUnitError } from '../../common/errors.js';
import { Bell } from './bell.js';
import type { Batch, Feed } from './feed.js';
import type { LoopSettings } from './loop-settings.js';
import { Receiver } from './receiver.js';
import type { Triage } from './triage.js';

/** How long the loop may keep the event loop to itself, in milliseconds. */
const TIME_SLICE = 8;
/** Nothing announces that a suspect has rested, or that another transaction has taken the last match for good. */
const RECHECK = 100;
/** A suspect that no claim has met for this long has left the space. */
const SUSPECT_LIFETIME = 600_000;

export type Work = (batch: Batch) => unknown;

/** One run of a container, from start to stop. It claims batches one by one and has several in flight at once. */
export class ConsumerLoop {
  readonly inFlight = new Set<Batch>();
  readonly #feed: Feed;
  readonly #triage: Triage;
  readonly #settings: LoopSettings;
  readonly #work: Work;
  readonly #receiver: Receiver;
  readonly #bell = new Bell();
  readonly #ended = new Bell();
  #idlers: (() => void)[] = [];
  #phase: 'running' | 'stopping' | 'stopped' = 'running';
  #backlog = false;
  /** How many batches were rolled back over a conflict, and have not been begun again. */
  #conflicts = 0;
  #sliceEnd = 0;

  constructor(feed: Feed, triage: Triage, settings: LoopSettings, work: Work) {
    this.#feed = feed;
    this.#triage = triage;
    this.#settings = settings;
    this.#work = work;
    this.#receiver = new Receiver(feed, triage, settings);
  }

  get stopping(): boolean {
    return this.#phase !== 'running';
  }

  async start(): Promise<void> {
    await this.#feed.open(() => this.#receiver.givingBack || this.#bell.ring());
    void this.#run().finally(() => this.#ended.ring());
  }

  /** Lets batches in flight finish until the deadline, and rolls back those that do not. */
  async stop(): Promise<void> {
    const { name, logger, shutdownTimeout } = this.#settings;
    this.#phase = 'stopping';
    // Lets notifications that are on their way arrive.
    if (this.#feed.volatile) await this.#feed.hasWork();
    this.#feed.close();
    this.#bell.ring();
    await this.#ended.wait(shutdownTimeout);

    this.#phase = 'stopped';
    this.#bell.ring();
    const unfinished = [...this.inFlight];
    if (unfinished.length > 0) {
      const entries = unfinished.reduce((sum, { deliveries }) => sum + deliveries.length, 0);
      const reason = `${name} reached its shutdown-timeout of ${shutdownTimeout} ms and rolled back ${entries} entries`;
      logger.warn({ container: name, entries }, reason);
      await Promise.all(unfinished.map(({ transaction }) => transaction.rollback(new SpaceUnitError(reason))));
    }
    for (const resolve of this.#idlers.splice(0)) resolve();
  }

  idle(): Promise<void> {
    return new Promise((resolve) => {
      this.#idlers.push(resolve);
      this.#bell.ring();
    });
  }

  async #run(): Promise<void> {
    while (this.#phase !== 'stopped') {
      try {
        if (this.stopping && !(this.#feed.volatile && (await this.#feed.hasWork()))) {
          if (this.inFlight.size === 0) return;
          await this.#bell.wait(Infinity);
        } else await this.#step();
      } catch (error) {
        this.#triage.interrupted(error);
      }
      if (performance.now() >= this.#sliceEnd) await this.#yield();
    }
  }

  async #step(): Promise<void> {
    const { recovery, suspects } = this.#triage;
    const startedAt = performance.now();
    if (this.inFlight.size >= this.#consumers()) return this.#bell.wait(Infinity);
    if (startedAt < recovery.resumeAt) return this.#bell.wait(recovery.resumeAt - startedAt);

    const idlers = this.#idlers.length;
    const undisturbed = this.inFlight.size === 0;
    await this.#feed.refresh();
    if (this.#phase === 'stopped') return;
    const batch = this.#feed.standingBy ? undefined : await this.#receiver.receive();
    if (!suspects.none) suspects.forgetUnseenSince(!batch && undisturbed ? startedAt : startedAt - SUSPECT_LIFETIME);
    if (batch) return this.#launch(batch);

    this.#backlog = false;
    if (undisturbed && (idlers > 0 || recovery.cause) && !(await this.#feed.hasWork())) {
      recovery.succeeded();
      for (const resolve of this.#idlers.splice(0, idlers)) resolve();
    }
    await this.#sleep();
  }

  /** Extra consumers exist only while batches come back full. */
  #consumers(): number {
    if (this.#triage.recovery.cause) return 1;
    return this.#backlog ? this.#settings.maxConcurrentConsumers : this.#settings.concurrentConsumers;
  }

  async #sleep(): Promise<void> {
    const { suspects } = this.#triage;
    const recheck = suspects.none && this.#idlers.length === 0 ? Infinity : RECHECK;
    const rest = suspects.none ? Infinity : suspects.nextDueAt - performance.now();
    await this.#bell.wait(Math.min(recheck, rest, this.#feed.longestWait, this.#settings.receiveTimeout));
    // Lets the burst of writes that woke the loop finish, so that it becomes one batch.
    await this.#yield();
  }

  async #yield(): Promise<void> {
    await nextTurn();
    this.#sliceEnd = performance.now() + TIME_SLICE;
  }

  async #launch(received: Batch): Promise<void> {
    const batch = { ...received };
    const { batchSize, lingerTime } = this.#settings;
    this.inFlight.add(batch);
    try {
      if (lingerTime > 0 && this.#triage.suspects.none) await this.#linger(batch);
      if (this.#phase === 'stopped') throw new SpaceUnitError(`${this.#settings.name} has stopped`);
    } catch (error) {
      await batch.transaction.rollback(error);
      this.inFlight.delete(batch);
      if (this.#phase === 'stopped') return;
      throw error;
    }
    this.#backlog = batch.deliveries.length === batchSize;
    void this.#consume(batch);
  }

  async #linger(batch: { -readonly [Name in keyof Batch]: Batch[Name] }): Promise<void> {
    const { batchSize, lingerTime } = this.#settings;
    const deadline = performance.now() + lingerTime;
    while (batch.deliveries.length < batchSize && performance.now() < deadline && !this.stopping) {
      await this.#bell.wait(Math.min(deadline - performance.now(), this.#feed.longestWait));
      await this.#yield();
      if (this.stopping || !this.#triage.suspects.none) return;
      await this.#feed.refresh();
      const more = await this.#feed.claim(batch.transaction, batchSize - batch.deliveries.length);
      batch.deliveries = batch.deliveries.concat(more.filter(({ fault }) => !fault));
      batch.passedOver = batch.passedOver.concat(more.filter(({ fault }) => fault));
    }
  }

  async #consume(batch: Batch): Promise<void> {
    const { transaction } = batch;
    const { mark } = this.#triage.suspects.evidence;
    transaction.isRetry = this.#conflicts > 0;
    if (transaction.isRetry) this.#conflicts--;
    const startedAt = performance.now();
    try {
      const failure = await this.#attempt(batch);
      transaction.signal.throwIfAborted();
      await (failure ? this.#triage.failed(batch, failure.error, mark) : this.#triage.succeeded(batch, mark));
    } catch (error) {
      if (transaction.conflicted) this.#conflicts++;
      else if (this.#phase !== 'stopped') this.#triage.aborted(batch, error);
      await transaction.rollback(error);
    } finally {
      this.#triage.batchTimes.record(performance.now() - startedAt);
      this.inFlight.delete(batch);
      this.#bell.ring();
    }
  }

  /** Ends when the work does or the transaction aborts: work that ignores its signal is left behind. */
  #attempt(batch: Batch): Promise<{ error: unknown } | undefined> {
    const { transaction } = batch;
    return new Promise((resolve) => {
      transaction.signal.throwIfAborted();
      transaction.signal.addEventListener('abort', () => resolve(undefined));
      const work = async (): Promise<unknown> => this.#work(batch);
      (this.#settings.detached ? work() : transaction.run(work)).then(
        () => resolve(undefined),
        (error: unknown) => resolve({ error }),
      );
    });
  }
}
