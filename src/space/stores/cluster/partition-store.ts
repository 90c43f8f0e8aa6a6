import type { EntryId } from '../../../query/ids.js';
import type { Call, Draft, FindCall, GridPartition, Selection, StoredEntry } from '../store.js';
import type { Transaction } from '../../transactions/transaction.js';
import type { SpaceType } from '../../entries/types/space-type.js';

/**
 * One partition of several. Finding and acquiring come apart, so that a query over all partitions can merge its results
 * in between. The errors are those of EntryStore.
 */
export interface PartitionStore extends GridPartition {
  /** The first half: what `find` would return, without taking or locking it. */
  peek(selection: Selection, call: FindCall): Promise<StoredEntry[]>;
  /** The matches in each table, in pages, whatever the query says of their order or number. */
  openPages(selection: Selection, call: FindCall): Promise<AsyncIterable<StoredEntry[]>[]>;
  /** The version that each of these entries has now, if any. It locks nothing. */
  reread(entries: readonly StoredEntry[], call: FindCall): Promise<(StoredEntry | undefined)[]>;
  /** The second half: takes or locks those of the entries that are still as they were found. */
  acquire(entries: readonly StoredEntry[], call: FindCall): Promise<StoredEntry[]>;
  /** Like `acquire`, for a read that waits. If another transaction keeps it from one of the entries, it locks none. */
  lock(entries: readonly StoredEntry[], call: FindCall): Promise<Locking>;
  readonly waits: {
    /** Called before each wait for locks. On a deadlock it aborts the call's transaction, and throws the conflict. */
    begin(call: FindCall, held: readonly Pick<Draft, 'type' | 'id'>[]): Promise<void>;
    /** Called when the call stops waiting, for any reason. */
    end(call: FindCall): void;
  };
}

export interface Locking {
  readonly locked: StoredEntry[];
  /** Those that the read has to wait for. */
  readonly held: StoredEntry[];
  /** How many have a newer version, and how many are taken or gone. */
  readonly updated: number;
  readonly gone: number;
}

/** What a read or take is after. */
export type Sought = Selection | { readonly type: SpaceType; readonly ids: readonly EntryId[] };

/** What the partitions of a space share. A wait rejects when its call is aborted or the space is stopped. */
export interface Cluster {
  /** The partition of each transaction that holds or is writing something. */
  readonly pins: WeakMap<Transaction, number>;
  /** Repeats `find` whenever a match may have come free, until it has an entry or the call times out. */
  waitForMatch<Found extends readonly (StoredEntry | undefined)[]>(
    sought: Sought,
    call: FindCall,
    find: () => Promise<Found>,
  ): Promise<Found>;
  /** For a read that locks: repeats `attempt` whenever a lock may have ended. Undefined at the timeout. */
  waitForLocks<T>(call: Call, attempt: () => Promise<T | undefined>): Promise<T | undefined>;
  /** For a container: `EventStore.watch` over all partitions. */
  watch(type: SpaceType, wake: () => void): () => void;
}
