import { Configurer } from '../../common/configurer.js';
import type { DatabaseArchiveOperationHandler } from './database-handler.js';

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
