import type { Tally } from './change-feed.js';
import { type Client, nameOf, type Servers } from './servers.js';

interface Hearer {
  /** Without topics, messages may have been missed. */
  news(topics?: readonly string[], from?: string): void;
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
  #client: Promise<Client> | undefined;
  #hasChanges = false;
  #tallied: Promise<unknown> | undefined;
  #closed = false;

  constructor(
    private readonly servers: Servers,
    private readonly prefix: string,
    private readonly hearer: Hearer,
  ) {}

  /**
   * Connects if need be, to `server` if that is known to own the partition. It resolves after every message that
   * was sent before it, or after a failure, which the next heartbeat mends.
   */
  async ensure(server?: string): Promise<void> {
    if (this.#closed) return;
    const isNew = !this.#client;
    const connecting = (this.#client ??= this.#connect());
    try {
      const client = await connecting;
      if (server !== undefined && server !== nameOf(client) && !isNew) return this.#drop(connecting);
      const replies = [client.ssubscribe(`${this.prefix}news`)];
      if (this.wantsChanges) replies.push(client.ssubscribe(`${this.prefix}changes`));
      else if (this.#hasChanges) replies.push(client.sunsubscribe(`${this.prefix}changes`));
      if (this.wantsChanges && !this.#hasChanges) {
        this.lapses++;
        this.hearer.resuming();
        this.#tallied = undefined;
      }
      this.#hasChanges = this.wantsChanges;
      await Promise.all(replies);
      if (isNew) this.hearer.news();
      // The second round trip ends behind the tally.
      const askForTally = () => this.hearer.askForTally().then(() => client.ssubscribe(`${this.prefix}news`));
      if (this.#hasChanges) await (this.#tallied ??= askForTally());
    } catch {
      this.#drop(connecting);
    }
  }

  /** Says that the first subscriber has come, whose count of missed changes needs a tally to start from. */
  startAfresh(): void {
    this.#tallied = undefined;
  }

  close(): void {
    this.#closed = true;
    if (this.#client) this.#drop(this.#client);
  }

  async #connect(): Promise<Client> {
    const client = await this.servers.connect(this.prefix);
    return client.on('smessage', (channel: string, message: string) => {
      if (channel.endsWith('changes')) {
        const content = JSON.parse(message) as string[] | Tally;
        return Array.isArray(content) ? this.hearer.changes(content) : this.hearer.tally(content);
      }
      const { topics, from } = JSON.parse(message) as { topics: string[]; from?: string };
      this.hearer.news(topics, from);
    });
  }

  #drop(connecting: Promise<Client>): void {
    if (this.#client === connecting) {
      if (this.#hasChanges && this.wantsChanges && !this.#closed) {
        this.servers.warn(`Notifications from ${this.servers.address.label} were cut off, and some may be lost`);
      }
      this.lapses++;
      this.#client = undefined;
      this.#hasChanges = false;
    }
    connecting.then(
      (client) => client.disconnect(),
      () => {},
    );
  }
}
