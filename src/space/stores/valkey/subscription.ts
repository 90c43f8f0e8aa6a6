import type { Tally } from './change-feed.js';
import { nameOf, type Servers } from '../../../connectors/valkey/servers.js';
import { Subscriber } from '../../../connectors/valkey/subscriber.js';
import { RECHECK } from './wakeups.js';

const MOST_RECONNECTS = 3;

/** What a step has published for those that wait. */
export interface News {
  readonly topics: readonly string[];
  readonly from?: string;
  /** For a type's topic, the ids that may have come free, if the step has named them. */
  readonly ids?: Readonly<Record<string, readonly string[]>>;
  /** With `ids`, the FIFO groups in which anything was held, released or updated. */
  readonly groups?: readonly string[];
}

interface Receiver {
  /** Without news, messages may have been missed. */
  wakeups(news?: News): void;
  /** For each change: type, cause, record before, record after. */
  changes(fields: readonly string[]): void;
  tally(tally: Tally): void;
  /** Changes are about to arrive, for the first time or again. */
  resuming(): void;
  /** Has the server publish a tally. */
  askForTally(): Promise<unknown>;
}

/** The connection on which a partition's messages arrive. Changes are sent only while somebody wants them. */
export class Subscription {
  wantsChanges = false;
  /** Rises when changes begin to arrive, and when they are cut off. */
  lapses = 0;
  #subscriber: Promise<Subscriber> | undefined;
  #hasChanges = false;
  #tallied: Promise<unknown> | undefined;
  #closed = false;
  #nextRecheck = 0;

  constructor(
    private readonly servers: Servers,
    private readonly prefix: string,
    private readonly receiver: Receiver,
  ) {}

  /**
   * Connects if need be, to `server` if that is known to own the partition. It resolves after every message that
   * was sent before it, or after a failure, which the next heartbeat mends.
   */
  async ensure(server?: string, reconnects = MOST_RECONNECTS): Promise<void> {
    if (this.#closed) return;
    const isNew = !this.#subscriber;
    const connecting = (this.#subscriber ??= this.#connect());
    let subscriber: Subscriber | undefined;
    try {
      subscriber = await connecting;
      if (server !== undefined && server !== nameOf(subscriber.client) && !isNew) return this.#drop(connecting);
      const replies = [subscriber.subscribe(`${this.prefix}news`)];
      if (this.wantsChanges) replies.push(subscriber.subscribe(`${this.prefix}changes`));
      else if (this.#hasChanges) replies.push(subscriber.unsubscribe(`${this.prefix}changes`));
      if (this.wantsChanges && !this.#hasChanges) {
        this.lapses++;
        this.receiver.resuming();
        this.#tallied = undefined;
      }
      this.#hasChanges = this.wantsChanges;
      await Promise.all(replies);
      if (isNew) this.receiver.wakeups();
      // The second round trip ends behind the tally.
      const askForTally = () => this.receiver.askForTally().then(() => subscriber!.subscribe(`${this.prefix}news`));
      if (this.#hasChanges) await (this.#tallied ??= askForTally());
    } catch {
      const wasClosed = subscriber && !subscriber.client.stream.writable;
      this.#drop(connecting);
      // A server closes the connection when a burst overflows its buffer. The next one brings the tally of what is lost.
      if (wasClosed && reconnects > 0) return this.ensure(undefined, reconnects - 1);
      if (performance.now() < this.#nextRecheck) return;
      this.#nextRecheck = performance.now() + RECHECK;
      this.receiver.wakeups();
    }
  }

  /** Says that the first subscriber has come, whose count of missed changes needs a tally to start from. */
  startAfresh(): void {
    this.#tallied = undefined;
  }

  close(): void {
    this.#closed = true;
    if (this.#subscriber) this.#drop(this.#subscriber);
  }

  async #connect(): Promise<Subscriber> {
    return new Subscriber(await this.servers.connect(this.prefix), (channel, message) => {
      if (channel.endsWith('changes')) {
        const content = JSON.parse(message) as string[] | Tally;
        return Array.isArray(content) ? this.receiver.changes(content) : this.receiver.tally(content);
      }
      this.receiver.wakeups(JSON.parse(message) as News);
    });
  }

  #drop(connecting: Promise<Subscriber>): void {
    if (this.#subscriber === connecting) {
      if (this.#hasChanges && this.wantsChanges && !this.#closed) {
        this.servers.warn(`Notifications from ${this.servers.address.label} were cut off, and some may be lost`);
      }
      this.lapses++;
      this.#subscriber = undefined;
      this.#hasChanges = false;
    }
    connecting.then(
      ({ client }) => client.disconnect(),
      () => {},
    );
  }
}
