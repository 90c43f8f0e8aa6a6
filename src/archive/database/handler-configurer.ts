import type { Logger } from '../../common/logger.js';
import { OptionError } from '../../common/options.js';
import type { DatabaseArchiveOperationHandler, DatabaseHandlerOptions } from './database-handler.js';

/** Gathers a handler's options call by call. The handler's constructor checks them. */
export abstract class HandlerConfigurer<
  Options extends DatabaseHandlerOptions,
  Handler extends DatabaseArchiveOperationHandler,
> {
  readonly #options: Partial<Options> = {};
  readonly #type: new (options: Options) => Handler;
  #handler: Handler | undefined;

  protected constructor(type: new (options: Options) => Handler) {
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
    return (this.#handler ??= new this.#type(this.#options as Options));
  }

  async destroy(): Promise<void> {
    await this.#handler?.destroy();
  }

  protected set<Name extends keyof Options & string>(name: Name, value: Options[Name]): this {
    if (this.#handler) throw new OptionError(name, 'cannot be set after create()');
    this.#options[name] = value;
    return this;
  }
}
