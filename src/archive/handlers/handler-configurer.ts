import { Configurer } from '../../common/configurer.js';
import type { Logger } from '../../common/logger.js';
import type { DatabaseArchiveOperationHandler } from './database-handler.js';
import type { DatabaseHandlerOptions } from './handler-options.js';

export abstract class HandlerConfigurer<
  Options extends DatabaseHandlerOptions,
  Handler extends DatabaseArchiveOperationHandler,
> extends Configurer<Options, Handler> {
  readonly #type: new (options: Options) => Handler;

  protected constructor(type: new (options: Options) => Handler) {
    super();
    this.#type = type;
  }

  gigaSpace(gigaSpace: Options['gigaSpace']): this {
    return this.set('gigaSpace', gigaSpace);
  }

  logger(logger: Logger): this {
    return this.set('logger', logger);
  }

  /** The handler, which is the same on every call. It connects when it first archives. */
  async create(): Promise<Handler> {
    return (this.product ??= new this.#type(this.options as Options));
  }

  async destroy(): Promise<void> {
    await this.product?.destroy();
  }
}
