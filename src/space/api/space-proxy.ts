import { checkOptionNames, duration, required } from '../../common/options.js';
import { Space, type SpaceOptions } from './space.js';
import type { SpaceStore } from '../stores/store.js';
import { Grid } from '../stores/valkey/grid.js';

export interface SpaceProxyOptions extends SpaceOptions {
  /** The URL of the Valkey or Redis that the space is on. */
  readonly grid: string;
  /** How long `open()` waits for the space to appear, in milliseconds. 5000 by default. */
  readonly lookupTimeout?: number;
}

export const SPACE_PROXY_OPTIONS = ['name', 'grid', 'types', 'logger', 'lookupTimeout', 'versioned'];

/** Reaches all partitions of a space that other processes serve, and learns its types from the grid. */
export class SpaceProxy extends Space {
  /** @internal */
  readonly durable = true;

  readonly #grid: Grid;
  readonly #lookupTimeout: number;
  #store: SpaceStore | undefined;
  #opening: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  constructor(options: SpaceProxyOptions) {
    super(checkOptionNames(options, SPACE_PROXY_OPTIONS), 'primary');
    this.#grid = new Grid(this.name, required('grid', options.grid), this.types, this.logger);
    this.#lookupTimeout = duration('lookupTimeout', options.lookupTimeout ?? 5000);
  }

  get size(): number {
    return this.#store?.size ?? 0;
  }

  get partitions(): number {
    return this.#grid.partitions;
  }

  open(): Promise<void> {
    return (this.#opening ??= this.#open());
  }

  destroy(): Promise<void> {
    return (this.#closing ??= this.#grid.close());
  }

  /** @internal */
  storeFor(): SpaceStore {
    if (!this.#store) throw this.notOpen();
    return this.#store;
  }

  async #open(): Promise<void> {
    try {
      this.#store = await this.#grid.lookUp(this.#lookupTimeout);
    } catch (error) {
      await this.destroy();
      throw error;
    }
  }
}
