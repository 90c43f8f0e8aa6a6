import { setTimeout as sleep } from 'node:timers/promises';
import { SpaceUnitError } from '../../../common/errors.js';
import type { Logger } from '../../../common/logger.js';
import { startTimer } from '../../../common/timer.js';
import { ClusterStore } from '../cluster/cluster-store.js';
import type { Cluster, Sought } from '../cluster/partition-store.js';
import { GridUnavailableError, StorageError } from '../../errors.js';
import type { Call, FindCall, GridStore, ServedStore, StoredEntry } from '../store.js';
import type { Transaction } from '../../transactions/transaction.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import type { TypeRegistry } from '../../entries/types/type-registry.js';
import { parseAddress } from '../../../connectors/valkey/address.js';
import type { Service } from './heartbeat.js';
import { FORMAT, OLDER_FORMAT, partitionPrefix, spaceKey } from './keys.js';
import { Link } from './link.js';
import { checkServer } from './requirements.js';
import { Waiters } from './waiters.js';
import { type TopicFilter, forWriters, Wakeups } from './wakeups.js';
import { Servers } from '../../../connectors/valkey/servers.js';
import { ValkeyStore } from './valkey-store.js';

const LOOKUP_INTERVAL = 100;
/** How long a stop waits for a grid that does not answer, in milliseconds. */
const CLOSE_TIMEOUT = 5000;

/** One space on a grid, as one process sees it. */
export class Grid implements Cluster {
  readonly servers: Servers;
  readonly wakeups = new Wakeups();
  readonly pins = new WeakMap<Transaction, number>();
  readonly waiters = new Waiters(this.pins);
  partitions = 1;
  /** Whether clients have to wait until a partition is loaded. */
  loads = false;

  readonly #registry: Link;
  readonly #stores: ValkeyStore[] = [];
  #clustered: GridStore | undefined;
  #closed: Error | undefined;
  #isOlderFormat = false;

  constructor(
    readonly name: string,
    url: string,
    readonly types: TypeRegistry,
    readonly logger: Logger,
  ) {
    const address = parseAddress(url);
    this.servers = new Servers(address, logger, !address.isDurable);
    this.#registry = new Link(this.servers, spaceKey(name));
  }

  /** Records the space if it is new, and serves one of its partitions. */
  async serve(instance: number, partitions: number | undefined, service: Service): Promise<GridStore & ServedStore> {
    await this.#check(spaceKey(this.name));
    // A mistaken instance must not leave a record behind.
    const create = instance <= (partitions ?? 1) ? { format: FORMAT, partitions: partitions ?? 1 } : {};
    const known = await this.#register({});
    const isKnown = known && (this.loads || !service.loads);
    this.partitions = (isKnown ? known : await this.#register({ ...create, loads: service.loads })) ?? partitions ?? 1;
    const recorded = `${this.#label} has ${this.partitions} partition${this.partitions === 1 ? '' : 's'}`;
    if (partitions !== undefined && partitions !== this.partitions) {
      throw new SpaceUnitError(`${recorded}, and cannot be opened with ${partitions}`);
    }
    if (instance > this.partitions) {
      throw new SpaceUnitError(`${recorded}, so there is no instance ${instance}`);
    }
    await this.#check(partitionPrefix(this.name, instance - 1, this.partitions));
    const onBlank = (): void => void this.#register({ format: FORMAT, partitions: this.partitions }).catch(() => {});
    const store = (this.#stores[instance - 1] = new ValkeyStore(this, instance - 1, { ...service, onBlank }));
    await store.open();
    await this.#upgrade();
    // The space has had a data source or an endpoint, and has none now.
    if (this.loads && !service.loads) await store.serve(undefined);
    return store;
  }

  /** Waits for the space to appear, and for the grid itself, and connects to every partition. */
  async lookUp(timeout: number): Promise<GridStore> {
    const deadline = performance.now() + timeout;
    for (;;) {
      const partitions = await this.#find().catch((error: unknown) => {
        if (!(error instanceof GridUnavailableError) || performance.now() >= deadline) throw error;
      });
      if (partitions) {
        this.partitions = partitions;
        break;
      }
      if (performance.now() >= deadline) throw new SpaceUnitError(`${this.#label} did not appear within ${timeout} ms`);
      await sleep(LOOKUP_INTERVAL);
    }
    const prefixes = Array.from({ length: this.partitions }, (_, at) =>
      partitionPrefix(this.name, at, this.partitions),
    );
    await Promise.all(prefixes.map((prefix) => this.#check(prefix)));
    const stores = this.#addMissing();
    // All of them first, so that types which one partition refuses are recorded in none.
    await Promise.all(stores.map((store) => store.checkTypes()));
    await Promise.all(stores.map((store) => store.open()));
    await this.#upgrade();
    this.#registry.close(new Error('The space has been found'));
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
    this.#registry.close(reason);
    const disconnect = (): void => this.#stores.forEach((store) => store.disconnect(reason));
    const stopTimer = startTimer(CLOSE_TIMEOUT, disconnect);
    await Promise.allSettled(this.#stores.map((store) => store.leave(reason)));
    stopTimer();
    disconnect();
  }

  get #label(): string {
    return `The space "${this.name}" at ${this.servers.address.label}`;
  }

  #addMissing(): ValkeyStore[] {
    const missing = Array.from({ length: this.partitions }, (_, number) => number).filter(
      (number) => !this.#stores[number],
    );
    return missing.map((number) => (this.#stores[number] = new ValkeyStore(this, number)));
  }

  async #check(key: string): Promise<void> {
    await checkServer(this.servers, key, () => !this.#closed).finally(() => this.assertOpen());
  }

  async #find(): Promise<number | undefined> {
    if (!this.servers.reached) await this.#check(spaceKey(this.name));
    return this.#register({});
  }

  /** The number of partitions, if the space is recorded. */
  async #register(create: object): Promise<number | undefined> {
    const [, , , record] = await this.#registry.send({ step: 'register', json: create, durable: 'format' in create });
    const [format, partitions, loads] = record as string[];
    this.loads = loads === '1';
    this.#isOlderFormat = format === String(OLDER_FORMAT);
    if (format === undefined) return undefined;
    if (format === String(FORMAT) || this.#isOlderFormat) return Number(partitions);
    throw new StorageError(
      `${this.#label} is stored in format ${format}, and this release reads only formats ${OLDER_FORMAT} and ${FORMAT}`,
    );
  }

  /** Comes last, so that a process that is refused does not shut out the release that can still run the space. */
  async #upgrade(): Promise<void> {
    if (this.#isOlderFormat) await this.#register({ upgrade: [String(OLDER_FORMAT), String(FORMAT)] });
  }

  /** A type that is not known here yet may be a subtype. */
  #filterFor({ name }: SpaceType): TopicFilter {
    return (topic) => topic[0] === ':' && (this.types.find(topic.slice(1))?.lineage.includes(name) ?? true);
  }
}
