import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf, SpaceUnitError } from '../../../common/errors.js';
import type { Logger } from '../../../common/logger.js';
import { startTimer } from '../../../common/timer.js';
import type { SpaceMode } from '../../api/space.js';
import { ClusterStore } from '../cluster/cluster-store.js';
import type { Cluster, Sought } from '../cluster/partition-store.js';
import { GridUnavailableError } from '../../errors.js';
import type { Call, FindCall, GridStore, StoredEntry } from '../store.js';
import type { Transaction } from '../../transactions/transaction.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import type { TypeRegistry } from '../../entries/types/type-registry.js';
import { parseAddress } from '../../../connectors/valkey/address.js';
import type { Service } from './heartbeat.js';
import { partitionPrefix, spaceKey } from './keys.js';
import { LoadGate } from './load-gate.js';
import { checkServer } from './requirements.js';
import { Serving } from './serving.js';
import { type Entrant, SpaceRecord } from './space-record.js';
import { Waiters } from './waiters.js';
import { type TopicFilter, forWriters, Wakeups } from './wakeups.js';
import { Servers } from '../../../connectors/valkey/servers.js';
import { ValkeyStore } from './valkey-store.js';

const LOOKUP_INTERVAL = 100;
/** How often a process that serves a partition looks whether the space is still recorded, in milliseconds. */
const RECORD_INTERVAL = 5000;
/** How long a stop waits for a grid that does not answer, in milliseconds. */
const CLOSE_TIMEOUT = 5000;

/** One space on a grid, as one process sees it. */
export class Grid implements Cluster {
  readonly servers: Servers;
  readonly wakeups = new Wakeups();
  readonly pins = new WeakMap<Transaction, number>();
  readonly waiters = new Waiters(this.pins);

  readonly #record: SpaceRecord;
  readonly #stores: ValkeyStore[] = [];
  #serving: Serving | undefined;
  #recordTimer: NodeJS.Timeout | undefined;
  #clustered: GridStore | undefined;
  #closed: Error | undefined;

  constructor(
    readonly name: string,
    url: string,
    readonly types: TypeRegistry,
    readonly logger: Logger,
  ) {
    const address = parseAddress(url);
    this.servers = new Servers(address, logger, !address.isDurable);
    this.#record = new SpaceRecord(this.servers, name);
  }

  get partitions(): number {
    return this.#record.partitions;
  }

  /** Whether clients have to wait until a partition is loaded. */
  get loads(): boolean {
    return this.#record.loads;
  }

  /** Of the partition that this process serves. */
  get serving(): Serving {
    return this.#serving!;
  }

  /** Records the space if it is new, and serves one of its partitions. */
  async serve(entrant: Entrant, service: Service): Promise<GridStore> {
    const number = entrant.instance - 1;
    await this.#check(spaceKey(this.name));
    await this.#record.enter(entrant);
    await this.#check(partitionPrefix(this.name, number, this.partitions));
    const onMode = (mode: SpaceMode): void => {
      service.onMode(mode);
      serving.reconsider();
    };
    const store = (this.#stores[number] = new ValkeyStore(this, number, { ...service, onMode }));
    const serving = (this.#serving = new Serving({
      partition: store.partition,
      label: this.#labelOf(number),
      logger: this.logger,
      newStore: () => new ValkeyStore(this, number),
      guard: () => this.#guard(store, number),
    }));
    const keepRecord = (): void => void this.#keepRecord({ ...entrant, partitions: this.partitions });
    store.partition.history.onLoss = () => {
      this.#noticeLoss(store, number);
      keepRecord();
      serving.noticeLoss();
    };
    await store.open();
    // It comes last, so that a process that is refused does not shut out the release that can still run the space.
    await this.#record.upgrade();
    // The space has had a data source or an endpoint, and this process has none.
    if (this.loads && !service.loads) await serving.begin(undefined);
    this.#recordTimer = setInterval(keepRecord, RECORD_INTERVAL).unref();
    return store;
  }

  /** Waits for the space to appear, and for the grid itself, and connects to every partition. */
  async lookUp(timeout: number): Promise<GridStore> {
    const deadline = performance.now() + timeout;
    for (;;) {
      const exists = await this.#find().catch((error: unknown) => {
        if (!(error instanceof GridUnavailableError) || performance.now() >= deadline) throw error;
      });
      if (exists) break;
      if (performance.now() >= deadline) {
        throw new SpaceUnitError(`${this.#record.label} did not appear within ${timeout} ms`);
      }
      await sleep(LOOKUP_INTERVAL);
    }
    const stores = this.#addMissing();
    await Promise.all(stores.map((_, number) => this.#check(partitionPrefix(this.name, number, this.partitions))));
    // All of them first, so that types which one partition refuses are recorded in none.
    await Promise.all(stores.map((store) => store.checkTypes()));
    await Promise.all(stores.map((store) => store.open()));
    await this.#record.upgrade();
    this.#record.close(new Error('The space has been found'));
    return this.clustered;
  }

  /** The store of the whole space. A partition that cannot be reached now is reported by the calls that need it. */
  get clustered(): GridStore {
    if (!this.#clustered) {
      this.assertOpen();
      void Promise.allSettled(this.#addMissing().map((store) => store.open()));
      this.#clustered = this.partitions === 1 ? this.#stores[0]! : new ClusterStore(this.#stores, this);
    }
    return this.#clustered;
  }

  /** Every partition's store. */
  get stores(): readonly ValkeyStore[] {
    return this.clustered.partitions as readonly ValkeyStore[];
  }

  waitForMatch<Found extends readonly (StoredEntry | undefined)[]>(
    sought: Sought,
    call: FindCall,
    find: () => Promise<Found>,
  ): Promise<Found> {
    return this.waiters.wait(sought, undefined, call, find);
  }

  waitForLocks<T>(call: Call, attempt: () => Promise<T | undefined>): Promise<T | undefined> {
    return this.wakeups.until(forWriters, call, attempt);
  }

  watch(type: SpaceType, wake: () => void): () => void {
    return this.wakeups.listen(this.#filterFor(type), wake);
  }

  assertOpen(): void {
    if (this.#closed) throw this.#closed;
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    const reason = (this.#closed = new SpaceUnitError(`The space "${this.name}" has been stopped`));
    this.wakeups.failAll(reason);
    this.waiters.failAll(reason);
    clearInterval(this.#recordTimer);
    this.#record.close(reason);
    const disconnect = (): void => this.#stores.forEach((store) => store.disconnect(reason));
    const stopTimer = startTimer(CLOSE_TIMEOUT, disconnect);
    await Promise.allSettled([this.#serving?.close(reason), ...this.#stores.map((store) => store.leave(reason))]);
    stopTimer();
    disconnect();
  }

  #labelOf(number: number): string {
    return `Partition ${number + 1} of the space "${this.name}"`;
  }

  #addMissing(): ValkeyStore[] {
    const missing = Array.from({ length: this.partitions }, (_, number) => number).filter(
      (number) => !this.#stores[number],
    );
    return missing.map((number) => {
      const store = (this.#stores[number] = new ValkeyStore(this, number));
      store.partition.history.onLoss = () => this.#noticeLoss(store, number);
      if (this.loads) this.#guard(store, number);
      return store;
    });
  }

  #guard({ partition }: ValkeyStore, number: number): void {
    partition.gate = new LoadGate(partition.link, this.#labelOf(number), this.servers.address.timeout);
  }

  #noticeLoss({ partition }: ValkeyStore, number: number): void {
    partition.gate?.close();
    this.logger.error(
      { space: this.name, partition: number + 1 },
      `${this.#labelOf(number)} has come back from ${this.servers.address.label} empty or from an older copy. ` +
        `What was written to it since is lost${this.loads ? ', unless its database has it. Calls wait until it is restored' : ''}.`,
    );
  }

  /** In a cluster, the record may be on another server than the partition, and be lost alone. */
  async #keepRecord(entrant: Entrant): Promise<void> {
    try {
      if (await this.#record.read()) await this.#record.upgrade();
      else await this.#record.enter(entrant);
    } catch (error) {
      if (!this.#closed && !(error instanceof GridUnavailableError)) this.servers.warnOnce(messageOf(error));
    }
  }

  async #check(key: string): Promise<void> {
    await checkServer(this.servers, key, () => !this.#closed).finally(() => this.assertOpen());
  }

  async #find(): Promise<boolean> {
    if (!this.servers.reached) await this.#check(spaceKey(this.name));
    return this.#record.read();
  }

  /** A type that is not known here yet may be a subtype. */
  #filterFor(type: SpaceType): TopicFilter {
    return (topic) => topic[0] === ':' && (this.types.find(topic.slice(1))?.isA(type) ?? true);
  }
}
