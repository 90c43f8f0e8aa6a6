import { isAsyncFunction } from 'node:util/types';
import { TransactionError } from '../../space/errors.js';
import type { TransactionManager } from '../../space/transactions/transaction-manager.js';
import { currentTransaction, outsideTransaction } from '../../space/transactions/transaction.js';
import type { TransactionalOptions } from './decorators.js';

type Method = (...args: unknown[]) => unknown;

interface Interception {
  readonly manager: TransactionManager;
  readonly options: TransactionalOptions;
  /** Set where only its class is marked, so that a method which gives no promise stays synchronous. */
  readonly isImplied: boolean;
}

/** The method is replaced on the bean itself. Unlike a proxy, that suits #private fields and calls through `this`. */
export function intercept(bean: object, member: string | symbol, { manager, options, isImplied }: Interception): void {
  const method: unknown = Reflect.get(bean, member);
  if (typeof method !== 'function') return;
  const mayBeSynchronous = isImplied && !isAsyncFunction(method);
  // Calls that it begins and does not return would outlive the transaction.
  if (mayBeSynchronous && !/\breturn\b|^\(|^[\w$]+\s*=>/.test(Function.prototype.toString.call(method))) return;
  const label = `${bean.constructor.name}.${String(member)}`;
  const run = (work: () => unknown) => propagate(work, manager, options, label);
  const value: Method = (...args) => {
    const call = () => (method as Method).apply(bean, args);
    return mayBeSynchronous ? runIfPromised(call, run) : run(call);
  };
  Object.defineProperty(value, 'length', { value: method.length });
  Object.defineProperty(bean, member, { value, writable: true, configurable: true });
}

/** Only the call can tell whether a method gives a promise. What it returns or throws at once is passed on at once. */
function runIfPromised(call: () => unknown, run: (work: () => unknown) => Promise<unknown>): unknown {
  const joined = currentTransaction();
  let atOnce: (() => unknown) | undefined;
  const outcome = run(() => {
    try {
      const result = call();
      if (typeof (result as PromiseLike<unknown> | undefined)?.then !== 'function') atOnce = () => result;
      return result;
    } catch (error) {
      atOnce = () => {
        throw error;
      };
      // It may be a helper whose caller catches the error.
      if (currentTransaction() === joined) return undefined;
      throw error;
    }
  });
  if (!atOnce) return outcome;
  outcome.catch(() => {});
  return atOnce();
}

async function propagate(
  work: () => unknown,
  manager: TransactionManager,
  { timeout, propagation = 'required' }: TransactionalOptions,
  label: string,
): Promise<unknown> {
  if (propagation === 'required' || propagation === 'requires-new') {
    return manager.execute(work, { timeout, propagation });
  }
  if (propagation === 'not-supported') return outsideTransaction(work);
  const isInside = currentTransaction()?.terms.manager === manager;
  if (propagation === (isInside ? 'never' : 'mandatory')) {
    const where = isInside ? 'in' : 'outside';
    throw new TransactionError(`${label} has the propagation "${propagation}", but was called ${where} a transaction`);
  }
  return isInside ? manager.execute(work) : work();
}
