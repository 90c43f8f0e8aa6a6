import { setTimeout as sleep } from 'node:timers/promises';
import { SpaceUnitError } from '../common/errors.js';
import { startTimer } from '../common/timer.js';
import { EmbeddedSpace, type EmbeddedSpaceOptions } from '../space/embedded-space.js';
import { GigaSpace } from '../space/giga-space.js';
import { isRecorded, OUTBOX } from '../space/outbox.js';
import type { Draft, SpaceStore } from '../space/store.js';
import type { SpaceType } from '../space/types/space-type.js';
import type { SpaceDataSource } from './data-source.js';
import { DatabaseDataSource } from './database/database-data-source.js';
import { initialLoad } from './load/initial-load.js';
import type { LoadFilter } from './load/load-filter.js';
import type { LoadReport } from './load/load-report.js';
import { LoadTarget } from './load/load-target.js';
import { type PersistencyOptions, persistencySettings } from './persistency-options.js';
import { WriteBehindContainer } from './write-behind.js';

export interface PersistentSpaceOptions extends EmbeddedSpaceOptions, PersistencyOptions {}

/** How often a backup looks whether its primary has loaded, in milliseconds. */
const WATCH_INTERVAL = 100;

/** An embedded space that `open()` fills from a data source, and whose changes are written behind to an endpoint. */
export class PersistentSpace extends EmbeddedSpace {
  /** Runs from `open()` to `destroy()`. Undefined without an endpoint, or if the usage is read-only. */
  readonly writeBehind: WriteBehindContainer | undefined;

  readonly #settings: ReturnType<typeof persistencySettings>;
  readonly #isOnGrid: boolean;
  readonly #patience: number;
  readonly #stop = new AbortController();
  #loadReport: LoadReport | undefined;
  #isServing = false;
  #opening: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  constructor(options: PersistentSpaceOptions) {
    const settings = persistencySettings(options);
    super({ ...options, loads: true });
    const { endpoint } = (this.#settings = settings);
    this.#isOnGrid = options.grid !== undefined;
    this.#patience = options.writeBehind?.shutdownTimeout ?? 10_000;
    // Also after a restart that loads nothing, entries are to be instances of their classes.
    for (const database of new Set([settings.source, endpoint])) {
      if (!(database instanceof DatabaseDataSource)) continue;
      for (const { type } of database.mappings) this.types.of(type);
      if (database.mappings.length > 0) continue;
      const message = `The space "${this.name}" neither loads from nor writes to ${database.location}`;
      this.logger.warn({ space: this.name }, `${message}, as that data source has no mapping. Add one for each type.`);
    }
    if (!endpoint) return;
    this.types.declare(OUTBOX);
    this.writeBehind = new WriteBehindContainer(new GigaSpace({ space: this }), endpoint, options.writeBehind ?? {});
  }

  /** Undefined unless this process has loaded the space. */
  get loadReport(): LoadReport | undefined {
    return this.#loadReport;
  }

  /** @internal */
  get source(): SpaceDataSource | undefined {
    return this.#settings.source;
  }

  /** Changes that wait to be written behind count too. */
  override get size(): number {
    return Math.max(0, super.size - (this.durable && this.#settings.source ? 1 : 0));
  }

  /** Resolves once the space is loaded, by this process or by another. @throws InitialLoadError */
  override open(): Promise<void> {
    return (this.#opening ??= this.#open());
  }

  /** Gives the changes that wait up to `shutdownTimeout` to be stored. */
  override destroy(): Promise<void> {
    return (this.#closing ??= this.#close());
  }

  /** @internal It does nothing once the space has begun to open. */
  filterLoad(filter: LoadFilter): void {
    if (!this.#opening) this.#settings.filters.set(filter.name, filter);
  }

  /** @internal */
  hasLoadedWithout(filterName: string): boolean {
    return this.#loadReport !== undefined && !this.#settings.filters.has(filterName);
  }

  /** @internal */
  override storeFor(clustered: boolean): SpaceStore {
    if (!this.#isServing) throw this.notOpen();
    return super.storeFor(clustered);
  }

  async #open(): Promise<void> {
    const { source, endpoint } = this.#settings;
    await super.open();
    try {
      const store = super.storeFor(false);
      await store.applyTypes();
      if (source) await this.#load(source, store).finally(() => this.markLoaded());
      await store.serve?.(endpoint && { typeNames: endpoint.typeNames });
      this.#isServing = true;
      await this.writeBehind?.start();
    } catch (error) {
      await super.destroy();
      throw error;
    }
  }

  async #load(source: SpaceDataSource, store: SpaceStore): Promise<void> {
    const { signal } = this.#stop;
    const place = { partition: this.instance - 1, durable: this.durable, shared: this.#isOnGrid };
    const target = new LoadTarget(store, this.types, place);
    for (;;) {
      // Read first, as a primary may finish and leave between the two.
      const { mode } = this;
      if (await target.isFinished()) return;
      if (mode === 'primary') break;
      await sleep(WATCH_INTERVAL);
      signal.throwIfAborted();
    }
    const admit = (drafts: readonly Draft[]) => this.#admit(drafts);
    this.#loadReport = await initialLoad(this, target, { ...this.#settings, source, signal, admit });
  }

  async #admit(drafts: readonly Draft[]): Promise<readonly Draft[]> {
    const { filters, endpoint } = this.#settings;
    const isWrittenBehind = (type: SpaceType) => !!endpoint && isRecorded(type, { typeNames: endpoint.typeNames });
    let admitted = drafts;
    for (const filter of filters.values())
      admitted = await filter.admit(admitted, { types: this.types, isWrittenBehind });
    return admitted;
  }

  async #close(): Promise<void> {
    this.#stop.abort(new SpaceUnitError(`The space "${this.name}" was stopped before it had loaded`));
    await this.#opening?.catch(() => {});
    if (this.writeBehind && this.#isServing) await this.#flush(this.writeBehind);
    await super.destroy();
  }

  async #flush(container: WriteBehindContainer): Promise<void> {
    const stopTimer = startTimer(this.#patience, () => void container.stop());
    await container.idle().catch(() => {});
    stopTimer();
    await container.destroy();
    if (this.durable) return;
    const changes = container.stats().parked + (await new GigaSpace({ space: this }).count(OUTBOX.typeName));
    if (changes === 0) return;
    const message = `The space "${this.name}" is stopping with changes that were never stored: ${changes}`;
    this.logger.error({ space: this.name, changes }, `${message}. A data directory would keep them.`);
  }
}
