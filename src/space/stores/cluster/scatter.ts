import type { EntryId } from '../../../query/ids.js';
import { anyWillDo, arrange } from '../arrange.js';
import { type FindCall, locks, type Selection, type StoredEntry } from '../store.js';
import { isArranged } from '../../api/template.js';
import type { Transaction } from '../../transactions/transaction.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import type { Cluster, PartitionStore } from './partition-store.js';
import { isRoutedById, partitionOfId, spanningError } from './routing.js';
import { type Candidates, waitingRead } from './waiting-read.js';

const NOWHERE = -1;

/** An entry, and the number of the partition that it was found in. */
type Located = ReadonlyMap<StoredEntry, number>;

/** Asks every partition for the matches of a query that names none, and merges their answers. It waits only for locks. */
export class Scatter {
  #turn = 0;

  constructor(
    private readonly stores: readonly PartitionStore[],
    private readonly cluster: Cluster,
  ) {}

  async find(selection: Selection, call: FindCall): Promise<readonly StoredEntry[]> {
    if (!locks(call)) return [...(await this.peek(selection, call)).keys()];
    if (call.lockTimeout) return this.#read(selection, call);
    const { transaction } = call;
    // A container's batch, or a grouped one, is whatever one partition has.
    const isBatch = selection.consumer !== undefined || selection.grouped;
    // A query that can meet a mismatch looks everywhere before it takes anything.
    if (isBatch || (!transaction && !isArranged(selection.query) && !selection.faultIn))
      return this.#inTurn(selection, call);
    for (;;) {
      const found = await this.peek(selection, call);
      const obtained = await this.acquire(found, call);
      if (obtained.length > 0 || found.size === 0) return obtained;
    }
  }

  async findByIds(type: SpaceType, ids: readonly EntryId[], call: FindCall): Promise<(StoredEntry | undefined)[]> {
    const ask = async (homes: readonly (number | undefined)[], terms: FindCall) => {
      const found: ({ entry: StoredEntry; number: number } | undefined)[] = ids.map(() => undefined);
      const parts = this.stores.map(async (store, number) => {
        const places = [...ids.keys()].filter((place) => (homes[place] ?? number) === number);
        if (places.length === 0) return;
        const part = await store.findByIds(
          type,
          places.map((place) => ids[place]!),
          terms,
        );
        part.forEach((entry, at) => (found[places[at]!] ??= entry && { entry, number }));
      });
      await Promise.all(parts);
      return found;
    };
    const isRouted = isRoutedById(type);
    let homes = ids.map((id) => (isRouted ? partitionOfId(id, this.stores.length) : undefined));
    if (locks(call) && (call.transaction || !isRouted)) {
      // Looks first, so that one id takes one entry, and a transaction locks nothing if it would span partitions.
      homes = (await ask(homes, { ...call, access: 'look', lockTimeout: 0 })).map((found) => found?.number ?? NOWHERE);
      this.assertOnePartition(call.transaction, homes.filter((home) => home !== NOWHERE) as number[]);
    }
    return (await ask(homes, call)).map((found) => found?.entry);
  }

  /** The matches in their final order. Where any will do, those of one partition come first: the transaction's. */
  async peek(selection: Selection, call: FindCall): Promise<Located> {
    const { query } = selection;
    const end = query.offset + Math.min(call.max, query.limit);
    // Which entry stands for its group is decided before the sorting, so each partition has to give all of its groups.
    const own = { ...selection, query: { ...query, offset: 0, limit: Infinity } };
    const max = query.groupBy.length > 0 ? Infinity : end;
    const order = this.#order(call.transaction);
    const parts = await Promise.all(order.map((number) => this.stores[number]!.peek(own, { ...call, max })));
    const located = new Map(parts.flatMap((part, place) => part.map((entry) => [entry, order[place]!] as const)));
    // Write order is a matter of one partition.
    const merged = arrange([...located.keys()], { ...selection, fifo: false }, end);
    return new Map(merged.map((entry) => [entry, located.get(entry)!]));
  }

  async acquire(found: Located, call: FindCall): Promise<StoredEntry[]> {
    const numbers = this.assertOnePartition(call.transaction, found.values());
    const entries = [...found.keys()];
    const parts = numbers.map((number) =>
      this.stores[number]!.acquire(
        entries.filter((entry) => found.get(entry) === number),
        call,
      ),
    );
    const obtained = new Set((await Promise.all(parts)).flat());
    return entries.filter((entry) => obtained.has(entry));
  }

  /** Each of these partitions once. Throws if a transaction would span them, or them and its own. */
  assertOnePartition(transaction: Transaction | undefined, partitions: Iterable<number>): number[] {
    const numbers = [...new Set(partitions)];
    if (!transaction || numbers.length === 0) return numbers;
    const all = new Set([this.cluster.pins.get(transaction) ?? numbers[0]!, ...numbers]);
    if (all.size > 1) throw spanningError(transaction, all);
    return numbers;
  }

  #read(selection: Selection, call: FindCall): Promise<StoredEntry[]> {
    const look = async (): Promise<Candidates | undefined> => {
      const found = await this.peek(selection, { ...call, access: 'look' });
      const [number] = this.assertOnePartition(call.transaction, found.values());
      return number === undefined ? undefined : { store: this.stores[number]!, entries: [...found.keys()] };
    };
    const instead = async (): Promise<Candidates | undefined> => {
      const pinned = this.cluster.pins.get(call.transaction!);
      const stores = pinned === undefined ? this.stores : [this.stores[pinned]!];
      const parts = await Promise.all(
        stores.map(async (store) => ({ store, entries: await store.peek(selection, call) })),
      );
      return parts.find(({ entries }) => entries.length >= call.max);
    };
    return waitingRead(this.cluster, call, { look, instead: anyWillDo(selection, call) ? instead : undefined });
  }

  async #inTurn(selection: Selection, call: FindCall): Promise<readonly StoredEntry[]> {
    const { transaction } = call;
    let found: readonly StoredEntry[] = [];
    for (const number of this.#order(transaction)) {
      try {
        found = found.concat(await this.stores[number]!.find(selection, { ...call, max: call.max - found.length }));
      } catch (error) {
        if (transaction || found.length === 0) throw error;
        // What has been taken must reach the caller, whose next call meets the error.
        break;
      }
      if (found.length >= call.max || (transaction && this.cluster.pins.has(transaction))) break;
    }
    return found;
  }

  /** All partitions, starting with the transaction's, or else with each in turn. */
  #order(transaction: Transaction | undefined): number[] {
    const first = (transaction && this.cluster.pins.get(transaction)) ?? this.#turn++;
    return this.stores.map((_, place) => (first + place) % this.stores.length);
  }
}
