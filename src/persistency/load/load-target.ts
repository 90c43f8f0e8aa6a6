import { batchesOf } from '../../space/stores/take-batches.js';
import { AS_COMMITTED, type Draft, type EntryStore, type StoredEntry, type Written } from '../../space/stores/store.js';
import type { Transaction } from '../../space/transactions/transaction.js';

/** Where a load writes. */
export interface LoadTarget {
  /** Removes what an earlier load left, as its rows may have changed since. */
  begin(): Promise<void>;
  /** An entry that is there already stays as it is. Undefined stands for a draft in whose place the space keeps its own. */
  write(drafts: readonly Draft[]): Promise<(Written | Error | undefined)[]>;
  finish(): Promise<void>;
}

/** Nothing consumes during a load, so no wait would bring room. */
export const LOAD_WRITE = { mode: 'write-only', lease: Infinity, timeout: 0, transaction: undefined } as const;

const REMOVALS_AT_ONCE = 5000;

/** A space in memory starts empty. */
export function memoryTarget(store: EntryStore): LoadTarget {
  return { begin: async () => {}, write: async (drafts) => store.write(drafts, LOAD_WRITE), finish: async () => {} };
}

export function typeNamesOf(drafts: readonly Draft[]): string[] {
  return [...new Set(drafts.map(({ type }) => type.name))];
}

/** Takes entries of one type, a batch for each call of `run`. */
export async function removeAll(
  store: EntryStore,
  entries: Iterable<StoredEntry>,
  run: (work: (transaction?: Transaction) => Promise<unknown>) => Promise<unknown> = (work) => work(),
): Promise<void> {
  for (const batch of batchesOf(entries, REMOVALS_AT_ONCE)) {
    const ids = batch.map(({ id }) => id);
    await run(async (transaction) =>
      store.findByIds(batch[0]!.type, ids, { ...AS_COMMITTED, transaction, access: 'take' }),
    );
  }
}
