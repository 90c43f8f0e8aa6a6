import type { Client } from './client.js';

/** A connection that listens to sharded channels. */
export class Subscriber {
  readonly #pending = new Set<(error: Error) => void>();

  constructor(
    readonly client: Client,
    onMessage: (channel: string, message: string) => void,
  ) {
    client.on('smessage', onMessage);
    // The driver turns a MOVED reply to SSUBSCRIBE into this event, and leaves the call unanswered.
    client.on('moved', () => this.#pending.forEach((reject) => reject(new Error('the channel has moved'))));
  }

  /** Resolves behind every message that was sent before it. After a rejection, connect anew. */
  subscribe(channel: string): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.#pending.add(reject);
      void this.client
        .ssubscribe(channel)
        .then(resolve, reject)
        .finally(() => this.#pending.delete(reject));
    });
  }

  unsubscribe(channel: string): Promise<unknown> {
    return this.client.sunsubscribe(channel);
  }
}
