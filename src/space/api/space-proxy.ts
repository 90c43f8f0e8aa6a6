import { option, type OptionsOf, readOptions } from '../../common/declaration.js';
import { Space, SPACE_OPTIONS } from './space.js';
import type { SpaceStore } from '../stores/store.js';
import { Grid } from '../stores/valkey/grid.js';

export const SPACE_PROXY_OPTIONS = {
  ...SPACE_OPTIONS,
  /** The URL of the Valkey or Redis that the space is on. */
  grid: option.text().required().suppliedByUnit(),
  /** How many milliseconds a proxy waits for its space to appear. */
  lookupTimeout: option.milliseconds().default(5000),
};

export interface SpaceProxyOptions extends OptionsOf<typeof SPACE_PROXY_OPTIONS & typeof SPACE_OPTIONS> {}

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
    const settings = readOptions(SPACE_PROXY_OPTIONS, options);
    super(settings, 'primary');
    this.#grid = new Grid(this.name, settings.grid, this.types, this.logger);
    this.#lookupTimeout = settings.lookupTimeout;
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
