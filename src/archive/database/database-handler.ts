import { addAbortListener } from 'node:events';
import { SpaceUnitError } from '../../common/errors.js';
import { defaultLogger, type Logger } from '../../common/logger.js';
import { checkOptionNames } from '../../common/options.js';
import { UnavailableError } from '../../common/faults.js';
import type { GigaSpace } from '../../space/api/giga-space.js';
import type { ArchiveContext, ArchiveOperationHandler } from '../handler.js';
import { type Lift, NO_LIFT } from '../stamp-lift.js';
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
  #recordedStamp = 0;
  #directLift: Promise<Lift> = Promise.resolve(NO_LIFT);

  /** `ownOptions` names those that the subclass adds. */
  constructor(options: DatabaseHandlerOptions, ownOptions: readonly string[]) {
    this.#options = checkOptionNames(options, [...ownOptions, 'gigaSpace', 'logger']);
  }

  supportsBatchArchiving(): boolean {
    return true;
  }

  async archive(entries: readonly object[], context: Partial<ArchiveContext> = {}): Promise<void> {
    const { signal } = context;
    signal?.throwIfAborted();
    const batches = new Batches(entries, context, this.#options.gigaSpace);
    await untilAborted(this.#write(batches, context), signal);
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
  highestStamp(): Promise<number> {
    return this.#use((store) => store.highestStamp());
  }

  /** @internal */
  protected abstract createStore(logger: Logger): Promise<ArchiveStore>;

  async #write(batches: Batches, context: Partial<ArchiveContext>): Promise<void> {
    const { signal } = context;
    const least = batches.stamps()?.least;
    if (least === undefined) return;
    if (!context.metadataOf) batches.lift(await this.#liftDirect(least));
    else if (context.liftFor) batches.lift(await context.liftFor(this));

    const { greatest } = batches.stamps()!;
    if (greatest > this.#recordedStamp) {
      // The present time also covers the entries that are waiting, so a backlog needs the record only once.
      const stamp = Math.max(greatest, Date.now() * 1000);
      await this.#use((store) => store.recordStamp(stamp), signal);
      this.#recordedStamp = Math.max(this.#recordedStamp, stamp);
    }
    for (const batch of batches) await this.#use((store) => store.write(batch), signal);
  }

  /** Puts a call without a container above all that the archive has. The offset never falls, so calls keep their order. */
  #liftDirect(least: number): Promise<Lift> {
    const earlier = this.#directLift;
    const lift = Promise.all([earlier, this.highestStamp()]).then(([{ offset }, highest]) => ({
      offset: Math.max(offset, highest + 1 - least),
      floor: highest + 1,
    }));
    this.#directLift = lift.catch(() => earlier);
    return lift;
  }

  async #use<T>(work: (store: ArchiveStore) => Promise<T>, signal?: AbortSignal): Promise<T> {
    this.#checkAlive();
    const store = await (this.#store ??= this.createStore(this.#options.logger ?? defaultLogger()));
    this.#checkAlive();
    signal?.throwIfAborted();
    try {
      return await work(store);
    } catch (error) {
      throw error instanceof SpaceUnitError ? error : store.explain(error);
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
