import type { Call, Draft, FindCall, Selection, SpaceStore, StoredEntry } from '../store.js';
import type { Transaction } from '../../transactions/transaction.js';
import type { SpaceType } from '../../entries/types/space-type.js';

/** A store that can be one partition of several: finding and acquiring come apart, so that results can be merged between. */
export interface PartitionStore extends Required<Omit<SpaceStore, 'includes' | 'walk' | 'stores'>> {
  /** What `find` would return, without taking or locking it. */
  peek(selection: Selection, call: FindCall): Promise<StoredEntry[]>;
  /** Takes or locks those of the entries that are still as they were found. */
  acquire(entries: readonly StoredEntry[], call: FindCall): Promise<StoredEntry[]>;
  /** Like `acquire`, for a read that waits. If another transaction keeps it from one of the entries, it locks none. */
  lock(entries: readonly StoredEntry[], call: FindCall): Promise<Locking>;
  readonly waits: {
    /** Says which entries a call waits for. If that closes a circle, it dooms the call's transaction and throws. */
    note(call: FindCall, held: readonly Pick<Draft, 'type' | 'id'>[]): Promise<void>;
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

/** What the partitions of a space share. */
export interface Cluster {
  /** The partition of each transaction that holds something. */
  readonly pins: WeakMap<Transaction, number>;
  /** The first defined result of `attempt`, which is made again whenever an entry of the type may have come free. */
  waitForMatch<T>(type: SpaceType, call: Call, attempt: () => Promise<T | undefined>): Promise<T | undefined>;
  /** The same, whenever a lock may have ended. */
  waitForLocks<T>(call: Call, attempt: () => Promise<T | undefined>): Promise<T | undefined>;
  watch(type: SpaceType, wake: () => void): () => void;
  close(): Promise<void>;
}
