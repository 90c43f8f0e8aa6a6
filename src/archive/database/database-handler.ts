import { addAbortListener } from 'node:events';
import { SpaceUnitError } from '../../common/errors.js';
import { defaultLogger, type Logger } from '../../common/logger.js';
import { UnavailableError } from '../../events/faults.js';
import type { GigaSpace } from '../../space/giga-space.js';
import type { ArchiveContext, ArchiveOperationHandler } from '../handler.js';
import { Batches } from './batches.js';
import type { ArchiveStore } from './store.js';

export interface DatabaseHandlerOptions {
  /** Names the id property of entries that reach the handler without a container. */
  gigaSpace?: GigaSpace;
  logger?: Logger;
}

/** What the handlers share. Neither a driver nor a connection exists before the first entry arrives. */
export abstract class DatabaseArchiveOperationHandler implements ArchiveOperationHandler {
  /** @internal Where the entries go. It holds no password. */
  abstract readonly location: string;
  readonly #options: DatabaseHandlerOptions;
  #store: Promise<ArchiveStore> | undefined;
  #destroyed = false;

  constructor(options: DatabaseHandlerOptions) {
    this.#options = options;
  }

  supportsBatchArchiving(): boolean {
    return true;
  }

  async archive(entries: readonly object[], context: Partial<ArchiveContext> = {}): Promise<void> {
    const { signal } = context;
    signal?.throwIfAborted();
    const batches = new Batches(entries, context, this.#options.gigaSpace);
    await untilAborted(this.#write(batches), signal);
    batches.throwRejections();
  }

  /** Closes the connections. Calls that are under way fail, and so do later ones. */
  async destroy(): Promise<void> {
    const store = this.#store;
    this.#store = undefined;
    this.#destroyed = true;
    await (await store)?.close();
  }

  /** @internal */
  protected abstract createStore(logger: Logger): Promise<ArchiveStore>;

  async #write(batches: Batches): Promise<void> {
    for (const batch of batches) {
      this.#checkAlive();
      const store = await (this.#store ??= this.createStore(this.#options.logger ?? defaultLogger()));
      this.#checkAlive();
      batch.signal?.throwIfAborted();
      try {
        await store.write(batch);
      } catch (error) {
        throw error instanceof SpaceUnitError ? error : store.explain(error);
      }
    }
  }

  #checkAlive(): void {
    if (this.#destroyed) throw new UnavailableError(`The handler for ${this.location} has been destroyed`);
  }
}

/** A request that was already sent may still be applied. Its stamp makes that harmless. */
function untilAborted(work: Promise<void>, signal: AbortSignal | undefined): Promise<void> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(signal, () => reject(signal.reason));
    work.finally(() => listener[Symbol.dispose]()).then(resolve, reject);
  });
}
