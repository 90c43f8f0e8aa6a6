import { Configurer, withSetters } from '../../common/configurer.js';
import type { SpaceTypeOptions } from '../entries/types/type-options.js';
import {
  TRANSACTION_MANAGER_OPTIONS,
  TransactionManager,
  type TransactionManagerOptions,
} from '../transactions/transaction-manager.js';
import { EMBEDDED_SPACE_OPTIONS, EmbeddedSpace, type EmbeddedSpaceOptions } from './embedded-space.js';
import { GIGA_SPACE_OPTIONS, type GigaSpaceOptions, GigaSpace } from './giga-space.js';
import type { Space } from './space.js';

export class EmbeddedSpaceConfigurer extends withSetters(
  EMBEDDED_SPACE_OPTIONS,
  Configurer<EmbeddedSpaceOptions, EmbeddedSpace>,
) {
  constructor(name: string) {
    super();
    this.name(name);
  }

  addSpaceType(type: SpaceTypeOptions): this {
    return this.set('types', [...(this.options.types ?? []), type]);
  }

  /** The open space, which is the same on every call. */
  async create(): Promise<EmbeddedSpace> {
    this.product ??= new EmbeddedSpace(this.options as EmbeddedSpaceOptions);
    await this.product.open();
    return this.product;
  }

  async destroy(): Promise<void> {
    await this.product?.destroy();
  }
}

export class GigaSpaceConfigurer extends withSetters(GIGA_SPACE_OPTIONS, Configurer<GigaSpaceOptions, GigaSpace>) {
  readonly #source: Space | EmbeddedSpaceConfigurer;

  constructor(space: Space | EmbeddedSpaceConfigurer) {
    super();
    this.#source = space;
  }

  /** The GigaSpace, which is the same on every call. Its space is opened first. */
  async create(): Promise<GigaSpace> {
    const source = this.options.space ?? this.#source;
    const space = source instanceof EmbeddedSpaceConfigurer ? await source.create() : source;
    this.product ??= new GigaSpace({ ...this.options, space });
    await space.open();
    return this.product;
  }
}

export class DistributedJiniTxManagerConfigurer extends withSetters(
  TRANSACTION_MANAGER_OPTIONS,
  Configurer<TransactionManagerOptions, TransactionManager>,
) {
  /** The manager, which is the same on every call. */
  transactionManager(): TransactionManager {
    return (this.product ??= new TransactionManager(this.options));
  }

  async create(): Promise<TransactionManager> {
    return this.transactionManager();
  }

  async destroy(): Promise<void> {
    await this.product?.destroy();
  }
}
