import {
  ClassMarks,
  MemberMarks,
  type AnyClassDecorator,
  type AnyMemberDecorator,
  type Class,
} from '../../common/decorators.js';
import { TransactionError } from '../../space/errors.js';
import type { TransactionOptions } from '../../space/transactions/transaction-manager.js';
import { currentTransaction, type Transaction } from '../../space/transactions/transaction.js';

/** What a method does about the transaction of its caller. */
export const Propagation = {
  /** Joins it, or else begins one. */
  REQUIRED: 'required',
  /** Begins one beside it. */
  REQUIRES_NEW: 'requires-new',
  /** Joins it, or else runs in none. */
  SUPPORTS: 'supports',
  /** Runs in none. */
  NOT_SUPPORTED: 'not-supported',
  /** Joins it, and fails if there is none. */
  MANDATORY: 'mandatory',
  /** Fails if there is one. */
  NEVER: 'never',
  /** It is refused, as a transaction has no savepoints. */
  NESTED: 'nested',
} as const;

export type Propagation = (typeof Propagation)[keyof typeof Propagation];

/** The transaction that a listener is given, under Spring's name. */
export type TransactionStatus = Transaction;

export const TransactionAspectSupport = {
  /** The transaction that the caller runs in. */
  currentTransactionStatus(): Transaction {
    const transaction = currentTransaction();
    if (transaction) return transaction;
    throw new TransactionError('currentTransactionStatus() was called outside a transaction');
  },
};

export interface TransactionalOptions extends Pick<TransactionOptions, 'timeout'> {
  readonly propagation?: Propagation;
  /** The id of the transaction manager bean. Default: the one that `tx:annotation-driven` names. */
  readonly transactionManager?: string;
}

export const transactionalTypes = new ClassMarks<TransactionalOptions>();
export const transactionalMethods = new MemberMarks<TransactionalOptions>();

type Decorator = AnyClassDecorator & AnyMemberDecorator;

function decorator(options: TransactionalOptions): (target: unknown, second?: string | DecoratorContext) => void {
  return (target, second) => {
    const isClass = second === undefined || (typeof second === 'object' && second.kind === 'class');
    if (isClass) transactionalTypes.decorator(options)(target as Class);
    else transactionalMethods.decorator(options)(target as object, second as string);
  };
}

/** Runs a method in a transaction, so that it returns a promise. On a class, it covers every method that gives one. */
export const Transactional = ((first?: unknown, second?: string | DecoratorContext) =>
  second === undefined && typeof first !== 'function'
    ? decorator(first ?? {})
    : decorator({})(first, second)) as Decorator & ((options?: TransactionalOptions) => Decorator);
