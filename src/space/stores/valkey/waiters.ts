import { isArranged } from '../../api/template.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import type { Transaction } from '../../transactions/transaction.js';
import type { Cluster, Sought } from '../cluster/partition-store.js';
import type { FindCall, StoredEntry } from '../store.js';
import { WaitQueue } from '../wait-queue.js';
import { GroupWaiters } from './group-waiters.js';
import { idKeyOf } from './sort-key.js';
import { WaiterIndex } from './waiter-index.js';

/** A look by a waiting call costs about as much as reading this many entries. */
const ENTRIES_PER_LOOK = 4;

/** A version that may have come free. */
export interface Offer {
  readonly entry: StoredEntry;
  readonly partition: number;
  /** Set while transactions hold the entry. */
  readonly isHeldBy: ((transaction: Transaction) => boolean) | undefined;
}

class Waiter {
  readonly sleep = new WaitQueue<undefined>();
  /** The entries that no other taker has been told of. */
  readonly offers: Offer[] = [];
  isWoken = false;

  constructor(
    readonly sought: Sought,
    readonly partition: number | undefined,
    readonly transaction: Transaction | undefined,
  ) {}

  wants({ entry, partition }: Offer): boolean {
    return (this.partition ?? partition) === partition && ('ids' in this.sought || this.sought.test(entry.properties));
  }

  wake(): void {
    this.isWoken = true;
    for (const sleeper of this.sleep) sleeper.retry();
  }
}

/** The calls that wait for one type. */
class Family {
  readonly all = new Set<Waiter>();
  readonly grouped = new GroupWaiters<Waiter>();
  readonly readers = new WaiterIndex<Waiter>();
  /** Each keeps a match from all the others, and if it finds none, then neither would they. */
  readonly takers = new WaiterIndex<Waiter>();
}

/**
 * The reads and takes of this process that wait for a match. An entry wakes the reads that it matches, and one such
 * take, which passes it on if it ends without it. So the cost of an entry does not grow with the calls that wait.
 */
export class Waiters {
  readonly #families = new Map<string, Family>();
  #failure: Error | undefined;

  constructor(private readonly pins: Cluster['pins']) {}

  /** Repeats `find` until it has an entry or the call times out. Without `partition`, a match may be in any. */
  async wait<Found extends readonly (StoredEntry | undefined)[]>(
    sought: Sought,
    partition: number | undefined,
    call: FindCall,
    find: () => Promise<Found>,
  ): Promise<Found> {
    if (call.timeout === 0) return find();
    const deadline = performance.now() + call.timeout;
    const waiter = new Waiter(sought, partition, call.transaction);
    const leave = this.#enter(waiter, call);
    let found: Found | undefined;
    try {
      for (;;) {
        waiter.isWoken = false;
        const offered = waiter.offers.length;
        found = await find();
        if (found.some(Boolean)) return found;
        waiter.offers.splice(0, offered);
        if (this.#failure) throw this.#failure;
        call.signal?.throwIfAborted();
        call.transaction?.assertActive();
        const timeout = deadline - performance.now();
        if (timeout <= 0) return found;
        if (!waiter.isWoken) await waiter.sleep.wait(undefined, { ...call, timeout }, () => true);
      }
    } finally {
      leave();
      const had = new Set(found?.map((entry) => entry && versionOf(entry)));
      for (const offer of waiter.offers) if (!had.has(versionOf(offer.entry))) this.#offerToOne(offer);
    }
  }

  /**
   * Says that `count` entries of a type, and these FIFO groups, may have come free.
   * It has the entries read only if that is cheaper than waking all.
   */
  async notice(
    type: SpaceType,
    count: number,
    groups: readonly string[],
    read: () => AsyncIterable<Offer[]>,
  ): Promise<void> {
    const families = this.#familiesOf(type);
    const waiting = families.reduce((sum, { all }) => sum + all.size, 0);
    if (waiting <= Math.max(1, count / ENTRIES_PER_LOOK)) return this.wakeAll(type);
    for (const { grouped } of families) grouped.notice(groups);
    try {
      for await (const offers of read()) for (const offer of offers) this.#offer(offer);
    } catch {
      // Each call meets the failure for itself.
      this.wakeAll(type);
    }
  }

  wakeAll(type?: SpaceType): void {
    for (const { all } of type ? this.#familiesOf(type) : this.#families.values()) all.forEach((one) => one.wake());
  }

  failAll(error: Error): void {
    this.#failure = error;
    for (const { all } of this.#families.values()) for (const { sleep } of all) sleep.failAll(error);
  }

  #enter(waiter: Waiter, call: FindCall): () => void {
    const { access, lockTimeout, max } = call;
    const { sought } = waiter;
    const family = this.#families.get(sought.type.name) ?? new Family();
    this.#families.set(sought.type.name, family);
    family.all.add(waiter);
    const isQuery = !('ids' in sought);
    const excludes = access === 'take' || (access === 'exclusive-read' && !lockTimeout);
    const isTaker = excludes && max > 0 && !(isQuery && isArranged(sought.query));
    const unlist =
      isQuery && sought.grouped
        ? family.grouped.add(
            sought,
            `${waiter.partition} ${access} ${max > 0}`,
            waiter,
            this.pins.has(call.transaction!),
          )
        : (isTaker ? family.takers : family.readers).add(sought, waiter);
    return () => {
      unlist();
      family.all.delete(waiter);
    };
  }

  #offer(offer: Offer): void {
    const { entry, isHeldBy } = offer;
    for (const { readers, takers, grouped } of this.#familiesOf(entry.type)) {
      grouped.noticeEntry(entry);
      for (const bucket of readers.bucketsOf(entry)) for (const one of bucket) if (one.wants(offer)) one.wake();
      if (!isHeldBy) continue;
      for (const bucket of takers.bucketsOf(entry)) {
        for (const one of bucket) if (one.transaction && isHeldBy(one.transaction)) one.wake();
      }
    }
    if (!isHeldBy) this.#offerToOne(offer);
  }

  #offerToOne(offer: Offer): void {
    for (const bucket of this.#familiesOf(offer.entry.type).flatMap(({ takers }) => takers.bucketsOf(offer.entry))) {
      for (const waiter of bucket) {
        if (!waiter.wants(offer)) continue;
        // The next entry goes to the next in line.
        bucket.delete(waiter);
        bucket.add(waiter);
        waiter.offers.push(offer);
        return waiter.wake();
      }
    }
  }

  #familiesOf({ matchedBy }: SpaceType): Family[] {
    return matchedBy.flatMap((name) => this.#families.get(name) ?? []);
  }
}

/** Two partitions may give the same stamp. */
function versionOf({ stamp, id }: StoredEntry): string {
  return stamp + idKeyOf(id);
}
