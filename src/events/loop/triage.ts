import { TransactionTimeoutError } from '../../space/errors.js';
import { BatchTimes } from './batch-times.js';
import { without } from './choose.js';
import { kindOf, namedRejections, reportable, type Trouble } from './fault-kind.js';
import { FaultLog } from './fault-log.js';
import type { Batch, Delivery, Feed, Parking } from './feed.js';
import type { LoopSettings } from './loop-settings.js';
import { Recovery } from './recovery.js';
import { Suspects } from './suspects.js';

/** Ends each batch's transaction according to its outcome, and keeps the score. */
export class Triage {
  readonly suspects: Suspects;
  readonly recovery: Recovery;
  handled = 0;
  /** Those of the handled entries that an exception handler let go. */
  letGo = 0;
  failures = 0;
  lastError: Error | undefined;
  lastErrorAt: Date | undefined;
  readonly batchTimes = new BatchTimes();
  readonly #feed: Feed;
  readonly #settings: LoopSettings;
  readonly #log: FaultLog;

  constructor(feed: Feed, settings: LoopSettings) {
    this.#feed = feed;
    this.#settings = settings;
    this.#log = new FaultLog(settings.name, settings.logger);
    this.suspects = new Suspects(settings);
    this.recovery = new Recovery(settings.batchSize, settings.recoveryInterval);
  }

  /** Throws only when the transaction cannot commit. */
  async succeeded(batch: Batch, mark: number): Promise<void> {
    const { deliveries, passedOver: release, letGo = [] } = batch;
    const archived = this.#archivedOf(letGo.length > 0 ? without(deliveries, letGo) : deliveries);
    await this.#feed.settle(batch.transaction, { release, archived, letGo });
    this.letGo += letGo.length;
    this.#committed(batch, batch.deliveries, mark);
  }

  /** Throws only when the transaction cannot commit. */
  async failed(batch: Batch, error: unknown, mark: number): Promise<void> {
    const kind = kindOf(error);
    const rejections = batch.position === undefined ? namedRejections(batch.deliveries, error) : undefined;
    if (rejections) return this.#commitTheRest(batch, rejections, mark);

    // Everything is noted first, since the rollback lets the entries be claimed again.
    if (kind === 'outage' || kind === 'setup') this.interrupted(error);
    else this.#narrowDown(batch, kind, error);
    await batch.transaction.rollback(error);
  }

  /** For a batch that could not commit. One that runs out of time on a retry may hold an entry that hangs the call. */
  aborted(batch: Batch, error: unknown): void {
    const again = error instanceof TransactionTimeoutError && batch.deliveries.some(({ redelivered }) => redelivered);
    if (again && this.#settings.parks) this.#narrowDown(batch, 'unexplained', error);
    else this.interrupted(error);
  }

  /** For a fault that no entry is to blame for. */
  interrupted(error: unknown): void {
    const kind = kindOf(error) === 'setup' ? 'setup' : 'outage';
    this.recovery.pause(kind);
    this.#report(kind, this.#count(error));
  }

  /** Parks those of the claimed entries that have had their last attempt, if any, and releases the others. */
  async parkCondemned(transaction: Batch['transaction'], claimed: readonly Delivery[]): Promise<boolean> {
    const condemned = claimed.filter((delivery) => delivery.fault ?? this.suspects.of(delivery)?.verdict);
    if (condemned.length > 0) await this.#settle(transaction, claimed);
    return condemned.length > 0;
  }

  #narrowDown(batch: Batch, kind: 'rejected' | 'unexplained', error: unknown): void {
    const { deliveries, position } = batch;
    const failed = position === undefined ? deliveries : [deliveries[position]!];
    if (position !== undefined) this.suspects.keepTogether(deliveries.slice(0, position));
    const thrown = this.#count(error);

    const retried = this.suspects.of(failed[0]!)?.isolated;
    this.recovery.turn = retried ? 'others' : 'oldest';
    if (kind === 'unexplained') {
      if (this.suspects.failed(failed, thrown)) this.recovery.failed(batch);
      this.#report(error instanceof TransactionTimeoutError ? 'outage' : kind, thrown);
    } else if (failed.length === 1) this.suspects.rejected(failed[0]!, thrown, true);
    else this.suspects.halve(failed);
  }

  async #commitTheRest(batch: Batch, rejections: ReadonlyMap<object, Error>, mark: number): Promise<void> {
    const { grouped } = this.#settings;
    const held = new Set<unknown>();
    const unhandled = batch.deliveries.filter((delivery) => {
      if (held.has(delivery.group)) return true;
      const error = rejections.get(delivery.entry);
      if (!error) return false;
      // A handler that names its rejects needs no extra calls for them, unless their group would overtake them.
      this.suspects.rejected(delivery, error, grouped);
      this.lastError = error;
      if (grouped) held.add(delivery.group);
      return true;
    });
    this.failures++;
    this.lastErrorAt = new Date();
    const handled = without(batch.deliveries, unhandled);
    await this.#settle(batch.transaction, [...unhandled, ...batch.passedOver], handled);
    if (handled.length > 0) this.#committed(batch, handled, mark);
  }

  async #settle(
    transaction: Batch['transaction'],
    unhandled: readonly Delivery[],
    handled: readonly Delivery[] = [],
  ): Promise<void> {
    const release: Delivery[] = [];
    const park: Parking[] = [];
    for (const delivery of unhandled) {
      const verdict = this.suspects.of(delivery)?.verdict;
      if (delivery.fault) park.push({ delivery, error: delivery.fault, attempts: 1 });
      else if (verdict) park.push({ delivery, error: verdict.error, attempts: this.#settings.maxAttempts });
      else release.push(delivery);
    }
    await this.#feed.settle(transaction, { release, park, archived: this.#archivedOf(handled) });
    for (const parking of park) {
      this.suspects.forget(parking.delivery);
      this.#log.parked(parking, this.#feed.parkedCount());
    }
  }

  #archivedOf(stored: readonly Delivery[]): readonly Delivery[] {
    return this.#settings.archives ? stored : [];
  }

  #committed(batch: Batch, handled: readonly Delivery[], mark: number): void {
    this.handled += handled.length;
    this.suspects.succeeded(handled, mark);
    this.#log.succeeded(this.recovery.cause !== undefined);
    this.recovery.succeeded(batch);
  }

  #report(kind: Trouble, error: Error): void {
    this.#log.failed(kind, error, Math.max(0, this.recovery.resumeAt - performance.now()));
  }

  #count(error: unknown): Error {
    this.failures++;
    this.lastErrorAt = new Date();
    return (this.lastError = reportable(error));
  }
}
