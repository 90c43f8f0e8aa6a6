import { Configurer } from '../../common/configurer.js';
import { option, type OptionsOf } from '../../common/declaration.js';
import { defaultLogger, type Logger } from '../../common/logger.js';
import { untilAborted } from '../../common/timeout.js';
import type { ArchiveStore } from '../../connectors/archive.js';
import { DatabaseClient } from '../../connectors/database.js';
import { GigaSpace } from '../../space/api/giga-space.js';
import type { ArchiveContext, ArchiveOperationHandler } from '../handler.js';
import { type Lift, NO_LIFT } from '../stamp-lift.js';
import { Batches } from './batches.js';

/** What every handler of a database takes. */
export const HANDLER_OPTIONS = {
  /** The GigaSpace whose types name the id property of entries that reach the handler without a container. */
  gigaSpace: option.instance(GigaSpace),
  logger: option.logger(),
};

/** For the handlers whose database can remove what is old. */
export const RETENTION_OPTIONS = {
  /** How many seconds an entry is kept, from when its newest version was archived. By default it is kept for good. */
  ttl: option.integer({ min: 1, max: 630_720_000 }),
};

export type DatabaseHandlerOptions = OptionsOf<typeof HANDLER_OPTIONS>;

/** What the built-in handlers share: they sort entries by type, and put their stamps above those of earlier runs. */
export abstract class DatabaseArchiveOperationHandler
  extends DatabaseClient<ArchiveStore>
  implements ArchiveOperationHandler
{
  readonly #options: DatabaseHandlerOptions;
  #recordedStamp = 0;
  #directLift: Promise<Lift> = Promise.resolve(NO_LIFT);

  constructor(options: DatabaseHandlerOptions) {
    super();
    this.#options = options;
  }

  supportsBatchArchiving(): boolean {
    return true;
  }

  async archive(entries: readonly object[], context: Partial<ArchiveContext> = {}): Promise<void> {
    const { signal } = context;
    signal?.throwIfAborted();
    const batches = new Batches(entries, context, this.#options.gigaSpace);
    const written = this.#write(batches, context).then(() => true);
    // A request that was already sent may still be applied. Its stamp makes that harmless.
    if (!(await (signal ? untilAborted(written, signal) : written))) throw signal!.reason;
    batches.throwRejections();
  }

  /** @internal */
  highestStamp(): Promise<number> {
    return this.use((store) => store.highestStamp());
  }

  /** @internal */
  protected get logger(): Logger {
    return this.#options.logger ?? defaultLogger();
  }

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
      signal?.throwIfAborted();
      await this.use((store) => store.recordStamp(stamp));
      this.#recordedStamp = Math.max(this.#recordedStamp, stamp);
    }
    for (const batch of batches) await this.use((store) => store.write(batch));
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
}

export abstract class HandlerConfigurer<Options, Handler extends DatabaseArchiveOperationHandler> extends Configurer<
  Options,
  Handler
> {
  readonly #type: new (options: Options) => Handler;

  constructor(type: new (options: Options) => Handler) {
    super();
    this.#type = type;
  }

  /** The handler, which is the same on every call. It connects when it first archives. */
  async create(): Promise<Handler> {
    return (this.product ??= new this.#type(this.options as Options));
  }

  async destroy(): Promise<void> {
    await this.product?.destroy();
  }
}
