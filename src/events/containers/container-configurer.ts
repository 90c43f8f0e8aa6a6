import { Configurer } from '../../common/configurer.js';
import type { OptionsOf } from '../../common/declaration.js';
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

  template<Q extends Template>(template: Q & NoInfer<Fitting<Q, this>>): this & Given<'template', Q> {
    return this.give('template', template);
  }

  dynamicTemplate<Q extends Template>(
    provider: 'dynamicTemplate' extends keyof Options ? DynamicTemplate<Q> & NoInfer<Fitting<Q, this>> : never,
  ): this & Given<'template', Q> {
    return this.give('dynamicTemplate', provider);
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
    this.product ??= new this.#type(this.options as Options);
    if (this.product.autoStart) await this.product.start();
    return this.product as EventContainer<EntryIn<this>> & Container;
  }

  async destroy(): Promise<void> {
    await this.product?.destroy();
  }

  /** @internal Sets an option whose type the calling method has checked, and of which the result's type may tell. */
  protected give<Result extends this>(name: string, value: unknown): Result {
    return this.set(name as keyof Options & string, value as never) as Result;
  }
}
