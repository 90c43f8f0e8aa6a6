import { setMaxListeners } from 'node:events';
import { option, type OptionsOf, readOptions, type SettingsOf } from '../../common/declaration.js';
import type { Scope } from '../../common/directory.js';
import { SpaceUnitError } from '../../common/errors.js';
import { localSpaces } from './embedded-space.js';
import { Space, SPACE_OPTIONS } from './space.js';
import type { SpaceStore } from '../stores/store.js';
import { Grid } from '../stores/valkey/grid.js';

export const SPACE_PROXY_OPTIONS = {
  ...SPACE_OPTIONS,
  /** The URL of the Valkey or Redis that the space is on. Without one, it is that of a unit in this process. */
  grid: option.text().suppliedByUnit(),
  /** How many milliseconds a proxy waits for its space to appear. */
  lookupTimeout: option.milliseconds().default(5000),
};

export interface SpaceProxyOptions extends OptionsOf<typeof SPACE_PROXY_OPTIONS & typeof SPACE_OPTIONS> {
  /** @internal The units to look among, if not all those of the process. */
  readonly scope?: Scope | undefined;
}

/** Reaches all partitions of a space that others serve, on a grid or in this process, and learns its types from it. */
export class SpaceProxy extends Space {
  readonly #grid: Grid | undefined;
  readonly #settings: SettingsOf<typeof SPACE_PROXY_OPTIONS>;
  readonly #scope: Scope | undefined;
  readonly #closer = new AbortController();
  #store: SpaceStore | undefined;
  #opening: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  constructor(options: SpaceProxyOptions) {
    const settings = readOptions(SPACE_PROXY_OPTIONS, options, ['scope']);
    super(settings, 'primary');
    if (settings.grid !== undefined) this.#grid = new Grid(this.name, settings.grid, this.types, this.logger);
    this.#settings = settings;
    this.#scope = options.scope;
  }

  /** @internal */
  get durable(): boolean {
    return this.origin === this || this.origin.durable;
  }

  get size(): number {
    return this.#store?.size ?? 0;
  }

  get partitions(): number {
    return this.#grid?.partitions ?? 1;
  }

  open(): Promise<void> {
    return (this.#opening ??= this.#open());
  }

  destroy(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  /** @internal */
  storeFor(): SpaceStore {
    if (!this.#store) throw this.notOpen();
    return this.#store;
  }

  async #open(): Promise<void> {
    try {
      this.#store = await (this.#grid?.lookUp(this.#settings.lookupTimeout) ?? this.#lookUpInProcess());
    } catch (error) {
      await this.destroy();
      throw error;
    }
  }

  async #lookUpInProcess(): Promise<SpaceStore> {
    const { lookupTimeout, types = [] } = this.#settings;
    const space = await localSpaces.lookUp(this.name, lookupTimeout, this.#scope);
    if (!space) {
      throw new SpaceUnitError(
        `No unit in this process has the space "${this.name}" after ${lookupTimeout} ms (lookup-timeout). ` +
          'Start its unit together with this one, or run both with --grid URL.',
      );
    }
    this.origin = space;
    this.closed = this.#closer.signal;
    setMaxListeners(0, this.closed);
    if (this.#settings.versioned && !space.types.versioned) {
      this.logger.warn(
        { space: this.name },
        `versioned has no effect on this proxy: set it on the space "${this.name}"`,
      );
    }
    this.types.join(space.types);
    for (const type of types) this.types.declare(type);
    return space.storeFor(true);
  }

  async #close(): Promise<void> {
    this.#closer.abort(new SpaceUnitError(`The proxy of the space "${this.name}" has been closed`));
    await this.#grid?.close();
  }
}
