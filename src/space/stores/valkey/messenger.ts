import { withTimeout } from '../../../common/timeout.js';
import type { Client } from '../../../connectors/valkey/client.js';
import type { Servers } from '../../../connectors/valkey/servers.js';
import { Subscriber } from '../../../connectors/valkey/subscriber.js';

/** In milliseconds. */
const CHECK_INTERVAL = 500;
const CHECK_TIMEOUT = 2000;

interface Connections {
  readonly publisher: Client;
  readonly subscriber: Subscriber;
}

/**
 * Carries small messages between the processes of a partition, by pub/sub. A message is never stored or sent again, so
 * it arrives at most once. It connects at the first `listen`.
 */
export class Messenger {
  readonly #prefix: string;
  readonly #listeners = new Map<string, (message: string) => void>();
  /** The channels that the server has confirmed on the present connection. */
  readonly #subscribed = new Set<string>();
  #connections: Connections | undefined;
  #checking: Promise<void> | undefined;
  #nextCheck = 0;
  #isClosed = false;

  /** @internal Its types would make users install ioredis. */
  constructor(
    private readonly servers: Servers,
    private readonly key: string,
  ) {
    // Unlike keys, channels are shared by all databases of a server.
    this.#prefix = `${key}${servers.address.login.db}:`;
  }

  /** Whether the topic is heard now. Each call also has a broken connection mended, in the background. */
  listen(topic: string, listener: (message: string) => void): boolean {
    const channel = this.#prefix + topic;
    if (!this.#listeners.has(channel)) this.#nextCheck = 0;
    this.#listeners.set(channel, listener);
    if (!this.#checking && !this.#isClosed && performance.now() >= this.#nextCheck) {
      this.#nextCheck = performance.now() + CHECK_INTERVAL;
      this.#checking = this.#check().finally(() => (this.#checking = undefined));
    }
    return this.#subscribed.has(channel) && this.#connections?.subscriber.client.status === 'ready';
  }

  /** The listener still gets each message whose sender was told that it is heard. Never rejects. */
  async unlisten(topic: string): Promise<void> {
    const channel = this.#prefix + topic;
    if (!this.#listeners.has(channel)) return;
    while (this.#checking) await this.#checking;
    this.#checking = this.#confirm(this.#connections?.subscriber.unsubscribe(channel));
    await this.#checking;
    this.#checking = undefined;
    this.#listeners.delete(channel);
    this.#subscribed.delete(channel);
  }

  /** Whether anybody was listening, or undefined if that is unknown. Never rejects. */
  async send(topic: string, message: string): Promise<boolean | undefined> {
    const publisher = this.#connections?.publisher;
    if (publisher?.status !== 'ready') return false;
    try {
      return (await publisher.spublish(this.#prefix + topic, message)) !== 0;
    } catch (error) {
      this.#hangUp();
      return (error as Error).name === 'ReplyError' ? false : undefined;
    }
  }

  close(): void {
    this.#isClosed = true;
    this.#hangUp();
  }

  async #check(): Promise<void> {
    const connections = (this.#connections ??= await this.#connect());
    if (!connections || this.#isClosed) return this.#hangUp();
    const { publisher, subscriber } = connections;
    const channels = [...this.#listeners.keys()];
    await this.#confirm(Promise.all([publisher.time(), ...channels.map((channel) => subscriber.subscribe(channel))]));
    if (this.#connections === connections) for (const channel of channels) this.#subscribed.add(channel);
  }

  async #connect(): Promise<Connections | undefined> {
    const open = () => this.servers.connect(this.key).catch(() => undefined);
    const [publisher, listening] = await Promise.all([open(), open()]);
    if (publisher && listening) {
      const subscriber = new Subscriber(listening, (channel, message) => this.#listeners.get(channel)?.(message));
      return { publisher, subscriber };
    }
    (publisher ?? listening)?.disconnect();
    return undefined;
  }

  /** Hangs up unless the server replies in time. */
  async #confirm(reply: Promise<unknown> | undefined): Promise<void> {
    const replied = Promise.resolve(reply).then(
      () => true,
      () => false,
    );
    if (!(await withTimeout(CHECK_TIMEOUT, replied))) this.#hangUp();
  }

  #hangUp(): void {
    this.#connections?.publisher.disconnect();
    this.#connections?.subscriber.client.disconnect();
    this.#connections = undefined;
    this.#subscribed.clear();
  }
}
