import { SpaceUnitError } from '../common/errors.js';
import { defaultLogger, type Logger } from '../common/logger.js';
import { required, wholeNumber } from '../common/options.js';
import { DiskJournal } from './disk/disk-journal.js';
import { MemoryStore } from './memory/memory-store.js';
import type { SpaceStore } from './store.js';
import type { SpaceTypeOptions } from './types/type-options.js';
import { TypeRegistry } from './types/type-registry.js';

export interface EmbeddedSpaceOptions {
  readonly name: string;
  readonly types?: readonly SpaceTypeOptions[];
  /** The folder that makes the space durable. Without one, its entries end with the process. */
  readonly dataDir?: string;
  /** The most entries. No limit by default. */
  readonly capacity?: number;
  /** The most memory for entries. By default, all spaces share about half of the heap limit. */
  readonly capacityBytes?: number;
  /** Turns optimistic locking on for every document type. */
  readonly versioned?: boolean;
  readonly logger?: Logger;
}

/** A space that lives in this process. A GigaSpace gives access to its entries. */
export class EmbeddedSpace {
  readonly name: string;
  /** @internal */
  readonly types: TypeRegistry;
  /** @internal */
  readonly logger: Logger;
  /** @internal */
  readonly durable: boolean;

  readonly #store: MemoryStore;
  #opening: Promise<void> | undefined;
  #closing: Promise<void> | undefined;
  #isOpen: boolean;

  constructor(options: EmbeddedSpaceOptions) {
    const { dataDir, capacity, capacityBytes } = options;
    this.name = required('name', options.name);
    this.logger = options.logger ?? defaultLogger();
    this.durable = dataDir !== undefined;
    this.types = new TypeRegistry(this.logger, options.versioned ?? false);
    for (const type of options.types ?? []) this.types.declare(type);
    this.#store = new MemoryStore({
      name: this.name,
      types: this.types,
      capacity: capacity === undefined ? Infinity : wholeNumber('capacity', capacity, 1),
      capacityBytes: capacityBytes === undefined ? undefined : wholeNumber('capacityBytes', capacityBytes, 1),
      journal: dataDir === undefined ? undefined : new DiskJournal(required('dataDir', dataDir), this.name, this.types),
    });
    this.#isOpen = !this.durable;
  }

  /** How many entries the space has, those that are parked or that a transaction has taken included. */
  get size(): number {
    return this.#store.size;
  }

  /** @internal */
  get store(): SpaceStore {
    if (!this.#isOpen) throw new SpaceUnitError(`The space "${this.name}" is not open: await its open() first`);
    return this.#store;
  }

  /** Loads what the data directory holds. */
  open(): Promise<void> {
    return (this.#opening ??= this.#open());
  }

  /** Ends waiting calls and rolls open transactions back. A durable space keeps its entries on disk. */
  destroy(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  async #open(): Promise<void> {
    try {
      await this.#store.open();
    } catch (error) {
      await this.#store.close();
      throw error;
    }
    this.#isOpen = true;
    if (this.size > 0 && this.durable) this.#report('info', `has loaded ${this.#entries()} from disk`);
  }

  async #close(): Promise<void> {
    await this.#opening?.catch(() => {});
    await this.#store.close();
    if (this.size > 0 && !this.durable) {
      this.#report('warn', `is not durable and is dropping ${this.#entries()}. A data directory would keep them.`);
    }
  }

  #entries(): string {
    return this.size === 1 ? '1 entry' : `${this.size} entries`;
  }

  #report(level: 'info' | 'warn', what: string): void {
    this.logger[level]({ space: this.name, entries: this.size }, `The space "${this.name}" ${what}`);
  }
}
