import { labelOf } from '../../../query/ids.js';
import { TransactionConflictError } from '../../errors.js';
import type { Transaction } from '../../transactions/transaction.js';
import type { Hold } from './hold.js';

/** Gives the holds that a call is waiting for at the moment. */
export type Blockers = () => readonly Hold[];

/** The calls that each transaction has waiting. All spaces share it, as a circle may span several. */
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
    const hold = blockers().find((one) => leadsTo(transaction, one.holdersBeside(transaction), met));
    if (!hold) return;
    const entry = labelOf(hold.committed ?? hold.pending ?? { type: hold.table.type, id: String(hold.key) });
    const error = new TransactionConflictError(`The transaction was rolled back to end a deadlock over ${entry}`);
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
      for (const hold of blockers()) holders.push(...hold.holdersBeside(holder));
    }
  }
  return false;
}
