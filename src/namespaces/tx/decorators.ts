import {
  ClassMarks,
  MemberMarks,
  type AnyClassDecorator,
  type AnyMemberDecorator,
  type Class,
} from '../../common/decorators.js';
import type { TransactionOptions } from '../../space/transactions/transaction-manager.js';

export interface TransactionalOptions extends TransactionOptions {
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

/** Runs a method in a transaction, so that it returns a promise. On a class, it covers every `async` method. */
export const Transactional = ((first?: unknown, second?: string | DecoratorContext) =>
  second === undefined && typeof first !== 'function'
    ? decorator(first ?? {})
    : decorator({})(first, second)) as Decorator & ((options?: TransactionalOptions) => Decorator);
