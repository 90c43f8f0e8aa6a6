import { MemberMarks } from '../../common/decorators.js';
import { OptionError } from '../../common/options.js';
import type { GigaSpace } from '../../space/api/giga-space.js';
import type { Transaction } from '../../space/transactions/transaction.js';
import type { ContainerSettings } from './container-options.js';
import type { EventSource } from './listener.js';
import { isUnconfirmed, namedRejections, reportable, RollbackRequest } from '../failure-policy/fault-kind.js';
import type { Batch, Delivery } from '../loop/feed.js';
import { markedMembers } from './templates.js';

/** `data` is what the listener or archive handler was given: one event, or an array. */
export interface EventExceptionHandler<Data = object> {
  /** Returning commits the transaction. Throwing rolls it back, and the container backs off. */
  onException(
    this: void,
    error: Error,
    data: Data,
    gigaSpace: GigaSpace,
    transaction: Transaction,
    source: EventSource,
  ): unknown;
  onSuccess?(data: Data, gigaSpace: GigaSpace, transaction: Transaction, source: EventSource): unknown;
}

export const exceptionHandlers = new MemberMarks<undefined>();

/** What the bean's `@ExceptionHandler` member stands for, if it has one. */
export function exceptionHandlerOf(bean: object): ContainerSettings['exceptionHandler'] {
  const [member, second] = markedMembers(exceptionHandlers, bean);
  if (member === undefined) return undefined;
  if (second !== undefined) {
    throw new OptionError('exceptionHandler', `must be one member, not ${String(member)} and ${String(second)}`);
  }
  let handler: unknown = Reflect.get(bean, member);
  if (typeof handler === 'function') handler = handler.length > 0 ? handler.bind(bean) : handler.call(bean);
  if (handler != null) return handler as ContainerSettings['exceptionHandler'];
  throw new OptionError(
    'exceptionHandler',
    `${String(member)}() must take the error as a parameter, or return a handler`,
  );
}

/** Runs one call of user code under the container's exception handler, if it has one. */
type Guard = (
  call: () => unknown,
  data: object,
  batch: Batch,
  deliveries: readonly Delivery[],
  source: EventSource,
) => unknown;

export function guardOf({ exceptionHandler, gigaSpace }: ContainerSettings): Guard {
  if (exceptionHandler == null) return (call) => call();
  const handler = typeof exceptionHandler === 'function' ? { onException: exceptionHandler } : exceptionHandler;
  if (typeof handler.onException !== 'function') {
    throw new OptionError('exceptionHandler', 'must be a function, or have a method onException()');
  }
  return async (call, data, batch, deliveries, source) => {
    const { transaction } = batch;
    let needsSplit = false;
    try {
      try {
        await call();
      } catch (error) {
        // After a timeout the entries are back in the space, and nothing is left to decide.
        transaction.signal.throwIfAborted();
        // To let the batch go would also drop the entries that are not at fault, so the container splits it first.
        needsSplit = deliveries.length > 1 && isUnconfirmed(error);
        if (needsSplit) throw error;
        const rejections = namedRejections(deliveries, error);
        for (const delivery of deliveries) {
          if (rejections?.has(delivery.entry) ?? true) (batch.letGo ??= []).push(delivery);
        }
        return await handler.onException(reportable(error), data, gigaSpace, transaction, source);
      }
      return await handler.onSuccess?.(data, gigaSpace, transaction, source);
    } catch (error) {
      throw needsSplit ? error : new RollbackRequest(error);
    }
  };
}
