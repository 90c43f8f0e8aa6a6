import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { DamageError } from './checksum.js';
import type { Reply, Request, SpaceFileApi } from './protocol.js';

/** Calls the thread that owns a space's file, one request at a time. */
export class FileClient {
  // The process's flags, such as loaders and --input-type, are not meant for this thread.
  readonly #thread = new Worker(new URL('./file-thread.js', import.meta.url), { execArgv: [] });
  #crash: Error | undefined;

  constructor() {
    this.#thread.on('error', (error: Error) => (this.#crash = error));
  }

  async call<Method extends keyof SpaceFileApi>(
    method: Method,
    argument: Parameters<SpaceFileApi[Method]>[0],
  ): Promise<ReturnType<SpaceFileApi[Method]>> {
    if (this.#crash) throw this.#crash;
    this.#thread.postMessage({ method, argument } satisfies Request);
    const replied = once(this.#thread, 'message') as Promise<[Reply]>;
    this.#thread.ref();
    const [reply] = await replied.finally(() => this.#thread.unref());
    if ('failure' in reply) throw new (reply.isDamage ? DamageError : Error)(reply.failure);
    return reply.result as ReturnType<SpaceFileApi[Method]>;
  }

  async close(): Promise<void> {
    try {
      if (!this.#crash) await this.call('close', undefined);
    } finally {
      await this.#thread.terminate();
    }
  }
}
