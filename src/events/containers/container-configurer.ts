import { Configurer } from '../../common/configurer.js';
import type { Logger } from '../../common/logger.js';
import type { GigaSpace } from '../../space/api/giga-space.js';
import type { TransactionManager } from '../../space/transactions/transaction-manager.js';
import type { ConsumerOptions, ContainerOptions } from './container-options.js';
import type { EventContainer } from './container.js';
import type { DynamicTemplate, Template } from './templates.js';

type SharedOptions = ContainerOptions & Pick<ConsumerOptions, 'template' | 'batchSize'>;

export abstract class ContainerConfigurer<
  Options extends SharedOptions,
  Container extends EventContainer,
> extends Configurer<Options, Container> {
  readonly #type: new (options: Options) => Container;

  protected constructor(type: new (options: Options) => Container, gigaSpace: GigaSpace) {
    super();
    this.#type = type;
    this.set('gigaSpace', gigaSpace);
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
    this.product ??= new this.#type(this.options as Options);
    if (this.product.autoStart) await this.product.start();
    return this.product;
  }

  async destroy(): Promise<void> {
    await this.product?.destroy();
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
