import { Configurer } from '../../common/configurer.js';
import type { OptionsOf } from '../../common/declaration.js';
import type { GigaSpace } from '../../space/api/giga-space.js';
import type { CONTAINER_OPTIONS } from './container-options.js';
import type { EventContainer } from './container.js';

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

  /** The same as `txTimeout`. */
  transactionTimeout(seconds: number): this {
    return this.set('txTimeout', seconds);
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
