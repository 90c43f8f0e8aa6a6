import { Configurer } from '../../common/configurer.js';
import type { Logger } from '../../common/logger.js';
import { EmbeddedSpace, type EmbeddedSpaceOptions } from './embedded-space.js';
import { GigaSpace, type GigaSpaceOptions } from './giga-space.js';
import type { Space } from './space.js';
import type { Isolation } from '../stores/store.js';
import { TransactionManager, type TransactionManagerOptions } from '../transactions/transaction-manager.js';
import type { SpaceTypeOptions } from '../entries/types/type-options.js';

export class EmbeddedSpaceConfigurer extends Configurer<EmbeddedSpaceOptions, EmbeddedSpace> {
  constructor(private readonly name: string) {
    super();
  }

  addSpaceType(type: SpaceTypeOptions): this {
    return this.set('types', [...(this.options.types ?? []), type]);
  }

  dataDir(folder: string): this {
    return this.set('dataDir', folder);
  }

  grid(url: string): this {
    return this.set('grid', url);
  }

  partitions(count: number): this {
    return this.set('partitions', count);
  }

  instance(number: number): this {
    return this.set('instance', number);
  }

  capacity(entries: number): this {
    return this.set('capacity', entries);
  }

  capacityBytes(bytes: number): this {
    return this.set('capacityBytes', bytes);
  }

  versioned(versioned = true): this {
    return this.set('versioned', versioned);
  }

  logger(logger: Logger): this {
    return this.set('logger', logger);
  }

  /** The open space, which is the same on every call. */
  async create(): Promise<EmbeddedSpace> {
    this.product ??= new EmbeddedSpace({ ...this.options, name: this.name });
    await this.product.open();
    return this.product;
  }

  async destroy(): Promise<void> {
    await this.product?.destroy();
  }
}

export class GigaSpaceConfigurer extends Configurer<GigaSpaceOptions, GigaSpace> {
  constructor(private readonly space: Space | EmbeddedSpaceConfigurer) {
    super();
  }

  clustered(clustered = true): this {
    return this.set('clustered', clustered);
  }

  transactionManager(manager: TransactionManager): this {
    return this.set('transactionManager', manager);
  }

  defaultReadTimeout(milliseconds: number): this {
    return this.set('defaultReadTimeout', milliseconds);
  }

  defaultTakeTimeout(milliseconds: number): this {
    return this.set('defaultTakeTimeout', milliseconds);
  }

  defaultWriteTimeout(milliseconds: number): this {
    return this.set('defaultWriteTimeout', milliseconds);
  }

  defaultWriteLease(milliseconds: number): this {
    return this.set('defaultWriteLease', milliseconds);
  }

  defaultIsolation(isolation: Isolation): this {
    return this.set('defaultIsolation', isolation);
  }

  /** The GigaSpace, which is the same on every call. Its space is opened first. */
  async create(): Promise<GigaSpace> {
    const space = this.space instanceof EmbeddedSpaceConfigurer ? await this.space.create() : this.space;
    this.product ??= new GigaSpace({ ...this.options, space });
    await space.open();
    return this.product;
  }
}

export class DistributedJiniTxManagerConfigurer extends Configurer<TransactionManagerOptions, TransactionManager> {
  defaultTimeout(seconds: number): this {
    return this.set('defaultTimeout', seconds);
  }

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
