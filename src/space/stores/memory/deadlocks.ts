import { deadlockOver } from '../refusals.js';
import type { Transaction } from '../../transactions/transaction.js';
import type { Lock } from './lock.js';

/** Gives the locks that a call is waiting for at the moment. */
export type Blockers = () => readonly Lock[];

/** The calls that each transaction has waiting. All spaces share it, as a deadlock may span several. */
const waits = new WeakMap<Transaction, Set<Blockers>>();

/**
 * Runs a wait for locks. `check` is to be called whenever an attempt has failed. If the transaction then waits for
 * itself by way of others, it is rolled back and `check` throws.
 */
export async function watchingForDeadlock<T>(
  transaction: Transaction | undefined,
  blockers: Blockers,
  wait: (check: () => undefined) => Promise<T>,
): Promise<T> {
  if (!transaction) return wait(() => undefined);
  const check = (): undefined => {
    const met = new Set<Transaction>();
    const lock = blockers().find((one) => leadsTo(transaction, one.holdersBeside(transaction), met));
    if (!lock) return;
    const error = deadlockOver(lock.committed ?? lock.pending ?? { type: lock.table.type, id: String(lock.key) });
    transaction.abort(error);
    throw error;
  };
  const own = waits.get(transaction) ?? new Set();
  waits.set(transaction, own.add(blockers));
  try {
    return await wait(check);
  } finally {
    own.delete(blockers);
  }
}

function leadsTo(target: Transaction, holders: Transaction[], met: Set<Transaction>): boolean {
  for (const holder of holders) {
    if (holder === target) return true;
    if (!holder.active || met.has(holder)) continue;
    met.add(holder);
    for (const blockers of waits.get(holder) ?? []) {
      for (const lock of blockers()) holders.push(...lock.holdersBeside(holder));
    }
  }
  return false;
}
