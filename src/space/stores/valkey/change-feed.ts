import { messageOf } from '../../../common/errors.js';
import type { Logger } from '../../../common/logger.js';
import type { Change } from '../store.js';
import { isInternalType } from '../../entries/types/type-registry.js';
import type { Catalog } from './catalog.js';
import { decodeRecord } from './record.js';
import type { Schema } from './schema.js';

/** How many changes a partition has made. `since` differs once a server has lost its keys, and is 0 before the first. */
export interface Tally {
  readonly since: string;
  readonly changes: string;
}

interface Subscriber {
  readonly listener: (change: Change) => void;
  readonly onMissed: ((changes: number) => void) | undefined;
}

/** Turns a partition's messages into changes for its subscribers, in order, and counts those that never came. */
export class ChangeFeed {
  readonly subscribers = new Set<Subscriber>();
  /** Resolves when every message that has arrived has been passed on. */
  delivered: Promise<void> = Promise.resolve();
  /** How many messages could not be passed on. */
  lapses = 0;

  #tally: Tally | undefined;
  /** The changes that have arrived since the last tally, and how many of those came on earlier connections. */
  #received = 0;
  #receivedEarlier = 0;

  constructor(
    private readonly catalog: Catalog,
    private readonly logger: Logger,
  ) {}

  /** Returns the way to stop. */
  add(subscriber: Subscriber): () => void {
    if (this.subscribers.size === 0) this.#tally = undefined;
    this.subscribers.add(subscriber);
    return () => void this.subscribers.delete(subscriber);
  }

  /** A new type is announced ahead of its first change, so the catalog is at it by now. */
  receive(fields: readonly string[]): void {
    const numbered = fields.filter((field, at) => at % 4 === 0 && !isInternalType(field)).length;
    this.#received += numbered;
    this.delivered = this.delivered
      .then(() => this.catalog.use((schema) => this.#deliver(fields, schema)))
      .catch((error: unknown) => {
        this.lapses++;
        this.logger.warn({}, `Notifications were lost: ${messageOf(error)}`);
        this.#miss(numbered);
      });
  }

  reconnected(): void {
    this.#receivedEarlier = this.#received;
  }

  compare(tally: Tally): void {
    const last = this.#tally;
    const continues = last?.since === tally.since || last?.since === '0';
    const known = continues ? Number(last.changes) + this.#received : this.#received - this.#receivedEarlier;
    [this.#tally, this.#received, this.#receivedEarlier] = [tally, 0, 0];
    if (last) this.delivered = this.delivered.then(() => this.#miss(Number(tally.changes) - known));
  }

  #miss(changes: number): void {
    if (changes > 0) for (const { onMissed } of this.subscribers) onMissed?.(changes);
  }

  #deliver(fields: readonly string[], schema: Schema): void {
    const changes: Change[] = [];
    for (let at = 0; at < fields.length; at += 4) {
      const { type } = schema.tables.get(fields[at]!)!;
      const [before, after] = fields
        .slice(at + 2, at + 4)
        .map((record) => (record ? decodeRecord(record, type) : undefined));
      changes.push({ before, after, expired: fields[at + 1] === 'expired' });
    }
    for (const change of changes) for (const { listener } of this.subscribers) listener(change);
  }
}
