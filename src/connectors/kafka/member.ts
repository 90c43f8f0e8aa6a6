import { sum } from '../../common/collections.js';
import { UnavailableError } from '../../common/faults.js';
import type { Logger } from '../../common/logger.js';
import { Signal } from '../../common/signal.js';
import { settlesWithin, untilAborted } from '../../common/timeout.js';
import { Assignment, type CursorPage, retrying } from './assignment.js';
import { Client } from './client.js';
import type { KafkaSettings } from './options.js';
import type { KafkaRecord } from './records.js';

/** How long the last commit, and then the leave, may each take, in milliseconds. */
const GOODBYE = 2000;
const IDLE_WAIT = 1000;
const LARGEST_BATCH = 2000;

/**
 * One stay in a consumer group, which ends at the first failure. The client sends heartbeats on a timer, so a caller
 * that takes its time over a batch stays a member.
 */
export class Member {
  readonly #client: Client;
  readonly #over = new AbortController();
  /** Wakes the loop when a fetch has ended or the group has changed. */
  readonly #changed = new Signal();
  #assignment: Assignment | undefined;
  /** The newest, which may still be finding its offsets. */
  #opening: Assignment | undefined;
  #hasNewGeneration = false;
  /** Resolves when the caller has finished with the batch in hand. */
  #batchDone: Promise<void> = Promise.resolve();
  /** When the last heartbeat that the group accepted was sent. */
  #confirmedAt = 0;
  #partitions = 0;
  #hasSeenTombstone = false;

  constructor(
    private readonly settings: KafkaSettings,
    private readonly logger: Logger,
  ) {
    const client = (this.#client = new Client(settings));
    let sentAt = 0;
    client.beforeJoin = () => this.#letGo();
    client.on('error', (error: unknown) => this.#over.abort(error));
    client.on('consumer:heartbeat:start', () => (sentAt = performance.now()));
    client.on('consumer:heartbeat:end', () => (this.#confirmedAt = Math.max(this.#confirmedAt, sentAt)));
    client.on('consumer:heartbeat:error', ({ error }) => this.#over.abort(error));
    client.on('consumer:group:join', () => {
      this.#confirmedAt = performance.now();
      this.#hasNewGeneration = true;
      this.#changed.notify();
    });
  }

  /** Whether the batch in hand is still this member's to store. It is not after a pause that outlasts the session. */
  get holdsBatch(): boolean {
    if (this.#assignment?.isRevoked !== false) return false;
    if (performance.now() - this.#confirmedAt > this.settings.sessionTimeout) {
      this.#over.abort(new UnavailableError('Kafka has confirmed no heartbeat within the session-timeout'));
    }
    return !this.#over.signal.aborted;
  }

  /** Yields batches of one partition each, until the signal aborts. An empty one shows that the brokers answer. */
  async *batches(stop: AbortSignal): AsyncGenerator<KafkaRecord[]> {
    const signal = AbortSignal.any([stop, this.#over.signal]);
    try {
      await untilAborted(this.#join(), signal);
      while (!signal.aborted) {
        const pages = (await untilAborted(this.#nextPages(), signal)) ?? [];
        if (!signal.aborted) yield* this.#deliver(pages, signal);
      }
      this.#over.signal.throwIfAborted();
    } finally {
      await this.#leave();
    }
  }

  /** The offset is committed while the next batch is being stored. */
  acknowledge(last: KafkaRecord): void {
    this.#assignment!.noteStored(last);
    this.#commitSoon();
  }

  /** Undefined while the group is sharing the partitions out. */
  async lag(): Promise<number | undefined> {
    const assignment = this.#assignment;
    const lag = assignment?.isRevoked === false ? await assignment.lag() : undefined;
    return assignment?.isRevoked ? undefined : lag;
  }

  async #join(): Promise<void> {
    this.#partitions = await this.#countPartitions();
    await retrying(
      () => this.#client.joinGroup({}),
      () => this.#over.signal.aborted,
    );
  }

  async #countPartitions(): Promise<number> {
    const { topics } = await retrying(
      () => this.#client.metadata({ topics: [...this.settings.topics] }),
      () => this.#over.signal.aborted,
    );
    return sum([...topics.values()], ({ partitionsCount }) => partitionsCount);
  }

  async #nextPages(): Promise<CursorPage[]> {
    if (this.#hasNewGeneration) await this.#begin();
    const assignment = this.#assignment;
    if (assignment?.isRevoked !== false) return this.#changed.wait(IDLE_WAIT / 10).then(() => []);
    // A broker starts no rebalance for a new partition.
    if ((await this.#countPartitions()) !== this.#partitions) return this.#join().then(() => []);
    return (await assignment.nextPages()) ?? this.#changed.wait(IDLE_WAIT).then(() => []);
  }

  async #begin(): Promise<void> {
    this.#hasNewGeneration = false;
    const assignment = (this.#opening = new Assignment(this.#client, this.logger));
    await assignment.open(this.settings.startFrom);
    this.#assignment = assignment;
  }

  async *#deliver(pages: readonly CursorPage[], signal: AbortSignal): AsyncGenerator<KafkaRecord[]> {
    let done!: () => void;
    this.#batchDone = new Promise((resolve) => (done = resolve));
    try {
      for (const { cursor, records, tombstones, end } of pages) {
        for (let at = 0; at < records.length && this.holdsBatch; at += LARGEST_BATCH) {
          yield records.slice(at, at + LARGEST_BATCH);
        }
        if (signal.aborted || !this.holdsBatch) return;
        if (tombstones > 0) this.#noteTombstone(cursor.topic);
        cursor.stored = end;
      }
      if (!this.holdsBatch) return;
      this.#commitSoon();
      yield [];
    } finally {
      done();
    }
  }

  #noteTombstone(topic: string): void {
    if (this.#hasSeenTombstone) return;
    this.#hasSeenTombstone = true;
    this.logger.warn({ topic }, `The topic ${topic} has tombstones, which are passed over and remove nothing`);
  }

  #commitSoon(): void {
    this.#assignment!.commit().catch((error: unknown) => this.#over.abort(error));
  }

  /** The partitions' next owner begins where this member has stopped writing, so that their order holds. */
  async #letGo(): Promise<void> {
    this.#hasNewGeneration = false;
    for (const assignment of [this.#assignment, this.#opening]) if (assignment) assignment.isRevoked = true;
    await this.#batchDone;
    await this.#assignment?.commit().catch(() => {});
  }

  async #leave(): Promise<void> {
    this.#over.abort();
    this.#changed.notify();
    await settlesWithin(GOODBYE, this.#letGo());
    await settlesWithin(GOODBYE, this.#client.close());
    await this.#client.disconnect();
  }
}
