import { Configurer } from '../../common/configurer.js';
import type { OptionsOf } from '../../common/declaration.js';
import { OptionError } from '../../common/options.js';
import type { GigaSpace } from '../../space/api/giga-space.js';
import type { ParkedEntry } from '../../space/api/space-consumer.js';
import type { CONTAINER_OPTIONS } from './container-options.js';
import type { EventContainer } from './container.js';
import type { DataIn, DynamicTemplate, EntryIn, ExceptionHandling, Fitting, Given } from './event-types.js';
import type { Template } from './templates.js';

type Parking<Entry> = { parked(): Promise<ParkedEntry<Entry>[]> };

export abstract class ContainerConfigurer<
  Options extends OptionsOf<typeof CONTAINER_OPTIONS>,
  Container extends EventContainer,
> extends Configurer<Options, Container> {
  readonly #type: new (options: Options) => Container;

  constructor(type: new (options: Options) => Container, gigaSpace: GigaSpace) {
    super();
    this.#type = type;
    this.set('gigaSpace', gigaSpace);
  }

  template<Q extends Template>(template: (Q & NoInfer<Fitting<Q, this>>) | null): this & Given<'template', Q> {
    return this.give('template', template);
  }

  dynamicTemplate<Q extends Template>(
    provider: 'dynamicTemplate' extends keyof Options ? DynamicTemplate<Q> & NoInfer<Fitting<Q, this>> : never,
  ): this & Given<'template', Q> {
    return this.give('dynamicTemplate', provider);
  }

  /** The same as `dynamicTemplate`, for an object with a `@DynamicEventTemplate` method. */
  dynamicTemplateAnnotation(provider: 'dynamicTemplate' extends keyof Options ? object : never): this {
    return this.give('dynamicTemplate', provider);
  }

  dynamicTemplateMethod(provider: 'dynamicTemplate' extends keyof Options ? object : never, methodName: string): this {
    const method: unknown = Reflect.get(provider, methodName);
    if (typeof method === 'function') return this.give('dynamicTemplate', method.bind(provider));
    throw new OptionError('dynamicTemplate', `has no method "${methodName}"`);
  }

  exceptionHandler<Declared>(handler: ExceptionHandling<DataIn<this, Declared>>): this {
    return this.give('exceptionHandler', handler);
  }

  /** The same as `txTimeout`. */
  transactionTimeout(seconds: number): this {
    return this.set('txTimeout', seconds);
  }

  /** The container, which is the same on every call, and started unless `autoStart` is off. */
  async create(): Promise<Parking<EntryIn<this>> & Container> {
    this.product ??= new this.#type(this.completed(this.options as Options));
    if (this.product.autoStart) await this.product.start();
    return this.product as EventContainer<EntryIn<this>> & Container;
  }

  async destroy(): Promise<void> {
    await this.product?.destroy();
  }

  /** @internal The options that the container gets. */
  protected completed(options: Options): Options {
    return options;
  }

  /** @internal Sets an option whose type the calling method has checked, and of which the result's type may tell. */
  protected give<Result extends this>(name: string, value: unknown): Result {
    return this.set(name as keyof Options & string, value as never) as Result;
  }
}
