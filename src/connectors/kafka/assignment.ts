import { setTimeout as delay } from 'node:timers/promises';
import { FetchIsolationLevels, ListOffsetTimestamps } from '@platformatic/kafka';
import { groupBy, sum } from '../../common/collections.js';
import { SetupError } from '../../common/faults.js';
import type { Logger } from '../../common/logger.js';
import { type Client, FETCH_BYTES } from './client.js';
import { hasCode, isOutdated, isPassing } from './faults.js';
import type { KafkaSettings } from './options.js';
import { type KafkaRecord, type Page, pageOf } from './records.js';

const RETRY = { times: 20, pause: 250 };

/** Each is the offset of the next record. */
export interface Cursor {
  readonly topic: string;
  readonly partition: number;
  fetched: bigint;
  stored: bigint;
  committed: bigint;
  isFetching: boolean;
}

export interface CursorPage extends Page {
  readonly cursor: Cursor;
}

/** The partitions that a member has during one generation of its group, and how far each has come. */
export class Assignment {
  /** Set once the member is about to join again, or to leave. */
  isRevoked = false;
  readonly #cursors = new Map<string, Cursor>();
  readonly #fetches = new Map<number, Promise<{ node: number; pages: CursorPage[] }>>();
  readonly #generation: number;
  #committing: Promise<void> = Promise.resolve();
  #turn = 0;

  constructor(
    private readonly client: Client,
    private readonly logger: Logger,
  ) {
    this.#generation = client.generationId;
  }

  async open(startFrom: KafkaSettings['startFrom']): Promise<void> {
    const topics = (this.client.assignments ?? []).filter(({ partitions }) => partitions.length > 0);
    if (topics.length === 0) return;
    const commits = await this.#retrying(() => this.client.listCommittedOffsets({ topics }));
    const starts = await this.#offsets(startFrom);
    for (const { topic, partitions } of topics) {
      for (const partition of partitions) {
        const committed = commits.get(topic)?.[partition] ?? -1n;
        const start = committed >= 0n ? committed : starts.get(topic)![partition]!;
        const cursor = { topic, partition, fetched: start, stored: start, committed, isFetching: false };
        this.#cursors.set(`${topic}/${partition}`, cursor);
      }
    }
    // Or a restart would look for the latest offset again, and pass over what has come meanwhile.
    await this.commit();
  }

  /** The next answer of any leader. Undefined if there are no partitions. */
  async nextPages(): Promise<CursorPage[] | undefined> {
    await this.#sendFetches();
    if (this.#fetches.size === 0) return undefined;
    const { node, pages } = await Promise.race(this.#fetches.values());
    if (this.isRevoked) return [];
    this.#fetches.delete(node);
    for (const { cursor, end } of pages) Object.assign(cursor, { fetched: end, isFetching: false });
    // The next records come while these are being stored.
    await this.#sendFetches();
    return pages;
  }

  /** To each leader that has none under way. */
  async #sendFetches(): Promise<void> {
    const { topics } = await this.#retrying(() => this.client.metadata({ topics: this.client.topics.current }));
    const free = [...this.#cursors.values()].filter(({ isFetching }) => !isFetching);
    const leaderOf = ({ topic, partition }: Cursor): number => topics.get(topic)!.partitions[partition]!.leader;
    for (const [node, cursors] of groupBy(free, leaderOf)) {
      if (this.#fetches.has(node)) continue;
      // A broker fills its answer in the order asked, so each partition is first in its turn.
      cursors.push(...cursors.splice(0, this.#turn++ % cursors.length));
      for (const cursor of cursors) cursor.isFetching = true;
      const fetching = this.#fetchFrom(node, cursors, (topic) => topics.get(topic)!.id).then((pages) => ({
        node,
        pages,
      }));
      fetching.catch(() => {});
      this.#fetches.set(node, fetching);
    }
  }

  noteStored({ topic, partition, offset }: KafkaRecord): void {
    this.#cursors.get(`${topic}/${partition}`)!.stored = offset + 1n;
  }

  /** Commits what is stored by the time that earlier commits have ended. */
  commit(): Promise<void> {
    return (this.#committing = this.#committing.catch(() => {}).then(() => this.#commitNow()));
  }

  /** The offsets between what is stored and the end of each partition. */
  async lag(): Promise<number> {
    if (this.#cursors.size === 0) return 0;
    const ends = await this.#offsets('latest');
    const lagOf = ({ topic, partition, stored }: Cursor): number => Number(ends.get(topic)![partition]! - stored);
    // An offset beyond the end is not caught up either.
    return sum([...this.#cursors.values()], (cursor) => Math.abs(lagOf(cursor)));
  }

  async #commitNow(): Promise<void> {
    const due = [...this.#cursors.values()].filter(({ stored, committed }) => stored !== committed);
    if (due.length === 0 || this.client.generationId !== this.#generation) return;
    const offsets = due.map(({ topic, partition, stored }) => ({ topic, partition, offset: stored, leaderEpoch: -1 }));
    try {
      await this.client.commit({ offsets });
      due.forEach((cursor, at) => (cursor.committed = offsets[at]!.offset));
    } catch (error) {
      // The partitions' next owner reads these records again.
      if (!isOutdated(error)) throw error;
    }
  }

  /** Has a page, perhaps empty, for each cursor. */
  async #fetchFrom(node: number, cursors: readonly Cursor[], idOf: (topic: string) => string): Promise<CursorPage[]> {
    const topics = [...groupBy(cursors, ({ topic }) => topic)].map(([topic, own]) => ({
      topicId: idOf(topic),
      partitions: own.map(({ partition, fetched: fetchOffset }) => {
        return { partition, fetchOffset, partitionMaxBytes: FETCH_BYTES, currentLeaderEpoch: -1, lastFetchedEpoch: -1 };
      }),
    }));
    const emptyPage = (cursor: Cursor, end = cursor.fetched): CursorPage => ({
      cursor,
      records: [],
      tombstones: 0,
      end,
    });
    try {
      const { responses } = await this.client.fetchCommitted(node, topics);
      return cursors.map((cursor) => {
        const { partitions = [] } = responses.find(({ topicId }) => topicId === idOf(cursor.topic)) ?? {};
        const fetched = partitions.find(({ partitionIndex }) => partitionIndex === cursor.partition);
        return fetched ? { ...pageOf(cursor.topic, fetched, cursor.fetched), cursor } : emptyPage(cursor);
      });
    } catch (error) {
      if (hasCode(error, 'OFFSET_OUT_OF_RANGE')) {
        const [firsts, ends] = [await this.#offsets('earliest'), await this.#offsets('latest', 'READ_UNCOMMITTED')];
        return cursors.map((cursor) => emptyPage(cursor, this.#withinRange(cursor, firsts, ends)));
      }
      if (!hasCode(error, 'NOT_LEADER_OR_FOLLOWER')) throw error;
      await delay(RETRY.pause);
      await this.client.metadata({ topics: this.client.topics.current, forceUpdate: true });
      return cursors.map((cursor) => emptyPage(cursor));
    }
  }

  #withinRange({ topic, partition, fetched }: Cursor, firsts: Map<string, bigint[]>, ends: typeof firsts): bigint {
    const [first, end] = [firsts.get(topic)![partition]!, ends.get(topic)![partition]!];
    if (fetched > end) {
      throw new SetupError(
        `The group's offset in ${topic}/${partition} is ${fetched}, beyond its end at ${end}, so the topic has lost ` +
          "records or was made anew. Reset the group's offsets. Records without an id then replace those that had their offsets",
      );
    }
    if (fetched >= first) return fetched;
    const message = `Kafka has deleted the offsets ${fetched} to ${first - 1n} of ${topic}/${partition} before they were read`;
    this.logger.error({ topic, partition }, message);
    return first;
  }

  #offsets(where: KafkaSettings['startFrom'], isolation: keyof typeof FetchIsolationLevels = 'READ_COMMITTED') {
    const timestamp = where === 'earliest' ? ListOffsetTimestamps.EARLIEST : ListOffsetTimestamps.LATEST;
    const options = { topics: this.client.topics.current, timestamp, isolationLevel: FetchIsolationLevels[isolation] };
    return this.#retrying(() => this.client.listOffsets(options));
  }

  #retrying<T>(ask: () => Promise<T>): Promise<T> {
    return retrying(ask, () => this.isRevoked);
  }
}

/** Asks again for a few seconds, for as long as a broker asks for patience. */
export async function retrying<T>(ask: () => Promise<T>, isOver: () => boolean): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await ask();
    } catch (error) {
      if (attempt === RETRY.times || !isPassing(error) || isOver()) throw error;
      await delay(RETRY.pause);
    }
  }
}
