import { Configurer, withSetters } from '../../common/configurer.js';
import {
  TRANSACTION_MANAGER_OPTIONS,
  TransactionManager,
  type TransactionManagerOptions,
} from '../transactions/transaction-manager.js';
import { isolationNamed } from './call-options.js';
import { GIGA_SPACE_OPTIONS, type GigaSpaceOptions, GigaSpace } from './giga-space.js';
import type { Space } from './space.js';

/** A space, its configurer, or what `space()` of that returns. */
type SpaceSource = Space | Promise<Space> | { create(): Promise<Space> };

export class GigaSpaceConfigurer extends withSetters(GIGA_SPACE_OPTIONS, Configurer<GigaSpaceOptions, GigaSpace>) {
  readonly #source: SpaceSource;

  constructor(space: SpaceSource) {
    super();
    this.#source = space;
  }

  /** The GigaSpace, which is the same on every call. Its space is opened first. */
  async create(): Promise<GigaSpace> {
    const source = this.options.space ?? this.#source;
    const space = await (source && 'create' in source ? source.create() : source);
    this.product ??= new GigaSpace({ ...this.options, space });
    await space.open();
    return this.product;
  }

  /** Java's name for `create`. */
  gigaSpace(): Promise<GigaSpace> {
    return this.create();
  }

  /** Takes the constants of Spring's `TransactionDefinition`, or their names. */
  defaultIsolationLevel(level: number | string): this {
    return this.set('defaultIsolation', isolationNamed(level));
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
