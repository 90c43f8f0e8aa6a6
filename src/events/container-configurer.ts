import type { Logger } from '../common/logger.js';
import { OptionError } from '../common/options.js';
import type { GigaSpace } from '../space/giga-space.js';
import type { TransactionManager } from '../space/transaction-manager.js';
import type { ConsumerOptions, ContainerOptions } from './container-options.js';
import type { EventContainer } from './container.js';
import type { DynamicTemplate, Template } from './templates.js';

type SharedOptions = ContainerOptions & Pick<ConsumerOptions, 'template' | 'batchSize'>;

/** Gathers a container's options call by call. The container's constructor checks them. */
export abstract class ContainerConfigurer<Options extends SharedOptions, Container extends EventContainer> {
  readonly #options: Partial<Options>;
  readonly #type: new (options: Options) => Container;
  #container: Container | undefined;

  protected constructor(type: new (options: Options) => Container, gigaSpace: GigaSpace) {
    this.#type = type;
    this.#options = { gigaSpace } as Partial<Options>;
  }

  name(name: string): this {
    return this.set('name', name);
  }

  template(template: Template): this {
    return this.set('template', template);
  }

  batchSize(entries: number): this {
    return this.set('batchSize', entries);
  }

  transactionManager(manager: TransactionManager): this {
    return this.set('transactionManager', manager);
  }

  transactionTimeout(seconds: number): this {
    return this.set('txTimeout', seconds);
  }

  exceptionHandler(handler: NonNullable<ContainerOptions['exceptionHandler']>): this {
    return this.set('exceptionHandler', handler);
  }

  maxAttempts(attempts: number): this {
    return this.set('maxAttempts', attempts);
  }

  recoveryInterval(milliseconds: number): this {
    return this.set('recoveryInterval', milliseconds);
  }

  shutdownTimeout(milliseconds: number): this {
    return this.set('shutdownTimeout', milliseconds);
  }

  autoStart(autoStart: boolean): this {
    return this.set('autoStart', autoStart);
  }

  logger(logger: Logger): this {
    return this.set('logger', logger);
  }

  /** The container, which is the same on every call, and started unless `autoStart` is off. */
  async create(): Promise<Container> {
    this.#container ??= new this.#type(this.#options as Options);
    if (this.#container.autoStart) await this.#container.start();
    return this.#container;
  }

  async destroy(): Promise<void> {
    await this.#container?.destroy();
  }

  protected set<Name extends keyof Options & string>(name: Name, value: Options[Name]): this {
    if (this.#container) throw new OptionError(name, 'cannot be set after create()');
    this.#options[name] = value;
    return this;
  }
}

/** Adds the options of containers that take their work from the space. */
export abstract class ConsumerConfigurer<
  Options extends ConsumerOptions,
  Container extends EventContainer,
> extends ContainerConfigurer<Options, Container> {
  dynamicTemplate(provider: DynamicTemplate): this {
    return this.set('dynamicTemplate', provider);
  }

  concurrentConsumers(consumers: number): this {
    return this.set('concurrentConsumers', consumers);
  }

  maxConcurrentConsumers(consumers: number): this {
    return this.set('maxConcurrentConsumers', consumers);
  }

  useFifoGrouping(useFifoGrouping = true): this {
    return this.set('useFifoGrouping', useFifoGrouping);
  }

  lingerTime(milliseconds: number): this {
    return this.set('lingerTime', milliseconds);
  }

  receiveTimeout(milliseconds: number): this {
    return this.set('receiveTimeout', milliseconds);
  }
}
