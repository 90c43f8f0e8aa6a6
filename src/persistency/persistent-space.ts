import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { SpaceUnitError } from '../common/errors.js';
import { counted } from '../common/counted.js';
import { untilAborted } from '../common/timeout.js';
import { startTimer } from '../common/timer.js';
import { EmbeddedSpace } from '../space/api/embedded-space.js';
import { GigaSpace } from '../space/api/giga-space.js';
import { isRecorded, OUTBOX } from '../space/stores/outbox.js';
import type { Draft, SpaceStore } from '../space/stores/store.js';
import type { Restoration } from '../space/stores/valkey/serving.js';
import type { ValkeyStore } from '../space/stores/valkey/valkey-store.js';
import type { SpaceType } from '../space/entries/types/space-type.js';
import { refuseClashes } from './archive-clash.js';
import type { SpaceDataSource } from './data-source.js';
import { DatabaseDataSource } from './sources/database-data-source.js';
import { Copies } from './load/copies.js';
import { DiskTarget } from './load/disk-target.js';
import { GridTarget } from './load/grid-target.js';
import { declareTypesOf, initialLoad } from './load/initial-load.js';
import type { LoadFilter } from '../space/api/load-filter.js';
import type { LoadReport } from './load/load-report.js';
import { type LoadTarget, memoryTarget } from './load/load-target.js';
import { StoredChanges } from './load/stored-changes.js';
import { StoredStamp } from './load/stored-stamp.js';
import { checkEndpoint } from './java/endpoint-methods.js';
import { MirrorLink } from './mirror/mirror-link.js';
import { persistencySettings, type PersistentSpaceOptions } from './persistency-options.js';
import { WriteBehindContainer } from './write-behind.js';

/** How often a backup looks whether its primary has loaded, in milliseconds. */
const WATCH_INTERVAL = 100;

/** Reaches the store before the space serves, so that waiting changes can be stored ahead of the load. */
class EarlyGigaSpace extends GigaSpace {
  constructor(
    space: EmbeddedSpace,
    private readonly storeOf: () => SpaceStore,
  ) {
    super({ space });
  }

  override get store(): SpaceStore {
    return this.storeOf();
  }
}

/** An embedded space that `open()` fills from a data source, and whose changes are written behind to an endpoint. */
export class PersistentSpace extends EmbeddedSpace {
  /** Runs from `open()` to `destroy()`. Undefined if neither an endpoint nor a mirror is given its changes. */
  readonly writeBehind: WriteBehindContainer | undefined;

  readonly #settings: ReturnType<typeof persistencySettings>;
  readonly #mirror: MirrorLink | undefined;
  readonly #shutdownTimeout: number;
  readonly #stop = new AbortController();
  readonly #stored = new StoredChanges();
  /** Only a unit on a grid has one. */
  readonly #unitFolder: string | undefined;
  /** Only a data directory has them. */
  #copies: Copies | undefined;
  #loadReport: LoadReport | undefined;
  #isServing = false;
  #opening: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  constructor(options: PersistentSpaceOptions) {
    const settings = persistencySettings(options);
    super({ ...options, loads: true });
    const { mirror, tuning } = settings;
    const loadedTypes = () => settings.source?.typeNames ?? this.#copies?.loads ?? [];
    if (mirror) this.#mirror = new MirrorLink(this, { ...mirror, loadedTypes, txTimeout: tuning.txTimeout });
    const { endpoint } = (this.#settings = { ...settings, endpoint: this.#mirror ?? settings.endpoint });
    this.#shutdownTimeout = tuning.shutdownTimeout;
    this.#unitFolder = options.unit?.folder;
    // Entries from an earlier run are to be instances of their classes too.
    for (const database of new Set([settings.source, endpoint])) {
      if (!(database instanceof DatabaseDataSource)) continue;
      for (const { type } of database.mappings) this.types.of(type);
      if (database.mappings.length > 0) continue;
      const message = `The space "${this.name}" neither loads from nor writes to ${database.location}`;
      this.logger.warn({ space: this.name }, `${message}, as that data source has no mapping. Add one for each type.`);
    }
    if (!endpoint) return;
    if (endpoint instanceof DatabaseDataSource) refuseClashes(this, endpoint);
    checkEndpoint(endpoint, this.logger);
    this.types.declare(OUTBOX);
    const gigaSpace = new EarlyGigaSpace(this, () => super.storeFor(false));
    this.writeBehind = new WriteBehindContainer(gigaSpace, endpoint, tuning, {
      beforeBatch: (changes) => this.#copies?.extendTo(changes),
      stored: this.#stored,
    });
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
    const hasLoadRecord = this.#copies?.isStored ?? (this.durable && this.#settings.source !== undefined);
    return Math.max(0, super.size - Number(hasLoadRecord));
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
      const store = this.ownStore;
      if (store.onGrid && endpoint && this.#unitFolder) {
        const stem = join(this.#unitFolder, `${encodeURIComponent(this.name)}-${this.instance}`);
        await this.#stored.keepIn(new StoredStamp(stem, (store as ValkeyStore).partition, this.logger));
      }
      if (source) await declareTypesOf(source, this.types);
      await this.#mirror?.warnIfAbsent();
      await store.applyTypes();
      if (this.durable && !store.onGrid) await (this.#copies = new Copies(store, this.types)).open();
      if (source) await this.#load(source, store).finally(() => this.markLoaded());
      const rule = endpoint && { typeNames: endpoint.typeNames };
      await (store.onGrid ? this.serving.begin(rule, (restoration) => this.#restore(restoration)) : store.serve(rule));
      this.#isServing = true;
      await this.writeBehind?.start();
    } catch (error) {
      this.#isServing = false;
      await this.#mirror?.close();
      await super.destroy();
      throw error;
    }
  }

  async #load(source: SpaceDataSource, store: SpaceStore): Promise<void> {
    const target = await this.#loadTarget(source, store);
    if (target) await this.#fill(target, source, store, this.#stop.signal);
  }

  async #fill(target: LoadTarget, source: SpaceDataSource, store: SpaceStore, signal: AbortSignal): Promise<void> {
    const admit = (drafts: readonly Draft[]) => this.#admit(drafts, store);
    this.#loadReport = await initialLoad(this, target, { ...this.#settings, source, signal, admit });
  }

  /** Makes a partition on a grid agree with its database again, while calls wait. */
  async #restore({ store, loss, signal: deposed }: Restoration): Promise<void> {
    const { source } = this.#settings;
    const signal = AbortSignal.any([deposed, this.#stop.signal]);
    await store.applyTypes();
    if (loss) await this.#settleOldChanges(store, loss === 'own', signal);
    if (!source) return;
    const reload = loss && {
      typeNames: source.typeNames ?? [],
      replaces: (type: SpaceType) => this.#writesBehind(type),
    };
    const target = new GridTarget(store, this.types, this.instance - 1, reload);
    if (!(await target.isFinished()) || loss) await this.#fill(target, source, store, signal);
  }

  /** Drops the waiting changes that could set a row back, and stores the others, so that the load gives them. */
  async #settleOldChanges(store: SpaceStore, wasAlone: boolean, signal: AbortSignal): Promise<void> {
    const { endpoint, tuning } = this.#settings;
    const changes = await this.#stored.dropFrom(store, this.types, wasAlone);
    if (changes > 0) {
      const message = `The space "${this.name}" has dropped ${counted(changes, 'waiting change', 'waiting changes')} of an older copy`;
      this.logger.warn({ space: this.name, changes }, `${message}, as its database may have newer values.`);
    }
    if (!endpoint) return;
    const hooks = { stored: this.#stored, isRestoring: true };
    const container = new WriteBehindContainer(new EarlyGigaSpace(this, () => store), endpoint, tuning, hooks);
    try {
      await container.start();
      await untilAborted(container.idle(), signal);
    } finally {
      await container.destroy();
    }
    signal.throwIfAborted();
  }

  #writesBehind(type: SpaceType): boolean {
    const { endpoint } = this.#settings;
    return !!endpoint && isRecorded(type, { typeNames: endpoint.typeNames });
  }

  /** Waits until the load may begin. Undefined if the grid has been loaded. */
  async #loadTarget(source: SpaceDataSource, store: SpaceStore): Promise<LoadTarget | undefined> {
    if (!store.onGrid) {
      if (!this.#copies) return memoryTarget(store);
      await this.#storeWaitingChanges(this.#copies);
      return new DiskTarget(store, this.types, this.#copies, source.typeNames);
    }
    const target = new GridTarget(store, this.types, this.instance - 1);
    for (;;) {
      // Read first, as a primary may finish and leave between the two.
      const { mode } = this;
      if (await target.isFinished()) return undefined;
      if (mode === 'primary') return target;
      await sleep(WATCH_INTERVAL);
      this.#stop.signal.throwIfAborted();
    }
  }

  async #storeWaitingChanges(copies: Copies): Promise<void> {
    if (this.writeBehind && (await copies.countUnstored()) > 0) {
      await this.writeBehind.start();
      await this.#drain(this.writeBehind);
    }
    const changes = await copies.countUnstored();
    if (changes === 0) return;
    const message = `The space "${this.name}" has changes that are not stored yet: ${changes}`;
    this.logger.warn({ space: this.name, changes }, `${message}. The load leaves their ids as the space has them.`);
  }

  async #admit(drafts: readonly Draft[], store: SpaceStore): Promise<readonly Draft[]> {
    const { filters } = this.#settings;
    const isWrittenBehind = (type: SpaceType) => this.#writesBehind(type);
    const space = { types: this.types, isWrittenBehind, restored: this.#copies && store };
    let admitted = drafts;
    for (const filter of filters.values()) admitted = await filter.admit(admitted, space);
    return admitted;
  }

  async #close(): Promise<void> {
    this.#stop.abort(new SpaceUnitError(`The space "${this.name}" was stopped before it had loaded`));
    await this.#opening?.catch(() => {});
    if (this.writeBehind && this.#isServing) await this.#flush(this.writeBehind);
    await this.#mirror?.close();
    await super.destroy();
  }

  async #drain(container: WriteBehindContainer): Promise<void> {
    const stopTimer = startTimer(this.#shutdownTimeout, () => void container.stop());
    await container.idle().catch(() => {});
    stopTimer();
    await container.stop();
  }

  async #flush(container: WriteBehindContainer): Promise<void> {
    await this.#drain(container);
    await container.destroy();
    if (this.durable) return;
    const changes = container.stats().parked + (await new GigaSpace({ space: this }).count(OUTBOX.typeName));
    if (changes === 0) return;
    const message = `The space "${this.name}" is stopping with changes that were never stored: ${changes}`;
    this.logger.error({ space: this.name, changes }, `${message}. A data directory would keep them.`);
  }
}
