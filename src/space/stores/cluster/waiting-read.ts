import { entryLocked } from '../refusals.js';
import type { FindCall, StoredEntry } from '../store.js';
import type { Cluster, PartitionStore } from './partition-store.js';

/** Entries of one partition. */
export interface Candidates {
  readonly store: PartitionStore;
  readonly entries: readonly StoredEntry[];
}

interface Search {
  /** What the read would return if nothing were locked, if anything. */
  readonly look: () => Promise<Candidates | undefined>;
  /** Where any `max` matches will do: those that can be had at once. */
  readonly instead?: (() => Promise<Candidates | undefined>) | undefined;
}

/**
 * Makes a read that has a `lockTimeout`. It looks past all locks and then locks what it saw, so an entry that another
 * transaction locks in between is waited for, and never reported missing.
 */
export async function waitingRead(cluster: Cluster, call: FindCall, search: Search): Promise<StoredEntry[]> {
  let waitsIn: PartitionStore | undefined;
  let blocker: StoredEntry | undefined;
  const attempt = async (): Promise<StoredEntry[] | undefined> => {
    for (;;) {
      const seen = await search.look();
      if (!seen?.entries.length) return [];
      const { locked, held, updated, gone } = await seen.store.lock(seen.entries, call);
      if (held.length === 0) {
        if (updated === 0 && (gone === 0 || (call.max === Infinity && locked.length > 0))) return locked;
        continue;
      }
      const other = await search.instead?.();
      if (other && other.entries.length >= call.max) {
        const { locked, held } = await other.store.lock(other.entries, call);
        if (held.length === 0 && locked.length === other.entries.length) return locked;
        continue;
      }
      if (waitsIn !== seen.store) waitsIn?.waits.end(call);
      [waitsIn, blocker] = [seen.store, held[0]];
      await waitsIn.waits.begin(call, held);
      return undefined;
    }
  };
  try {
    const found = await cluster.waitForLocks({ ...call, timeout: call.lockTimeout! }, attempt);
    if (found) return found;
    throw entryLocked(blocker!, call.lockTimeout!);
  } finally {
    waitsIn?.waits.end(call);
  }
}
