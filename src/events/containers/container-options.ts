import { defaultLogger, type Logger } from '../../common/logger.js';
import { checkOptionNames, duration, flag, OptionError, required, wholeNumber } from '../../common/options.js';
import { GigaSpace } from '../../space/api/giga-space.js';
import { SpaceConsumer } from '../../space/api/space-consumer.js';
import {
  DEFAULT_TRANSACTION_TIMEOUT,
  transactionTimeout,
  type TransactionManager,
} from '../../space/transactions/transaction-manager.js';
import { unusedName } from './container-names.js';
import type { EventExceptionHandler } from './exception-handler.js';
import type { LoopSettings } from '../loop/loop-settings.js';
import type { TemplateOptions } from './templates.js';

/** What every container takes. Times are in milliseconds, except `txTimeout`. */
export interface ContainerOptions {
  gigaSpace: GigaSpace;
  /** Names the container in logs and owns its parked entries, so keep it the same across restarts. */
  name?: string;
  /** Supplies the default timeout. A container uses transactions with or without one. */
  transactionManager?: TransactionManager;
  /** Seconds that a batch may take, counted from the take. Default: the manager's, else 90. */
  txTimeout?: number;
  /** Decides what happens after an error, in place of retrying and parking. */
  exceptionHandler?: EventExceptionHandler | EventExceptionHandler['onException'];
  /** How often an entry that is at fault is tried before it is parked. Default 3. */
  maxAttempts?: number;
  /** The longest pause between attempts. Default 5000. */
  recoveryInterval?: number;
  /** How long `stop()` waits for batches in flight. Default 10000. */
  shutdownTimeout?: number;
  /** Whether a unit or a configurer starts the container. Default true. */
  autoStart?: boolean;
  /** Whether the container stands by while its space is a backup. Default true. */
  activeWhenPrimary?: boolean;
  logger?: Logger;
}

/** What the containers that take their work from the space have in common. */
export interface ConsumerOptions extends ContainerOptions, TemplateOptions {
  /** The most entries in one transaction. Default 50 for archiving, else 1. */
  batchSize?: number;
  /** Batches in flight at once. Default 1. */
  concurrentConsumers?: number;
  /** Batches in flight at once while there is a backlog. Never below `concurrentConsumers`. */
  maxConcurrentConsumers?: number;
  /** Keeps each FIFO group in write order. The type needs a grouping property. */
  useFifoGrouping?: boolean;
  /** How long a batch that is not full waits for more entries. Default 0. */
  lingerTime?: number;
  /** The longest that an idle container goes without looking, though writes wake it at once. Default 60000. */
  receiveTimeout?: number;
}

export const CONTAINER_OPTIONS: readonly (keyof ContainerOptions)[] = [
  'gigaSpace',
  'name',
  'transactionManager',
  'txTimeout',
  'exceptionHandler',
  'maxAttempts',
  'recoveryInterval',
  'shutdownTimeout',
  'autoStart',
  'activeWhenPrimary',
  'logger',
];

export const CONSUMER_OPTIONS: readonly (keyof ConsumerOptions)[] = [
  ...CONTAINER_OPTIONS,
  'template',
  'dynamicTemplate',
  'batchSize',
  'concurrentConsumers',
  'maxConcurrentConsumers',
  'useFifoGrouping',
  'lingerTime',
  'receiveTimeout',
];

export function loopSettings(
  options: ConsumerOptions,
  defaults: { name: string; batchSize: number; known: readonly string[] },
): LoopSettings {
  checkOptionNames(options, defaults.known);
  if (!(required('gigaSpace', options.gigaSpace) instanceof GigaSpace)) {
    throw new OptionError('gigaSpace', 'must be a GigaSpace');
  }
  const lingerTime = waitWithinTransaction('lingerTime', options.lingerTime ?? 0, options);
  const concurrentConsumers = wholeNumber('concurrentConsumers', options.concurrentConsumers ?? 1, 1);
  const maxConcurrentConsumers = wholeNumber('maxConcurrentConsumers', options.maxConcurrentConsumers ?? 1, 1);
  return {
    name: options.name ?? unusedName(options.gigaSpace, defaults.name),
    logger: options.logger ?? defaultLogger(),
    batchSize: wholeNumber('batchSize', options.batchSize ?? defaults.batchSize, 1),
    grouped: flag('useFifoGrouping', options.useFifoGrouping ?? false),
    concurrentConsumers,
    maxConcurrentConsumers: Math.max(concurrentConsumers, maxConcurrentConsumers),
    lingerTime,
    // Zero means "do not wait" in a pu.xml, which here would only spin.
    receiveTimeout: duration('receiveTimeout', options.receiveTimeout ?? 0) || 60_000,
    recoveryInterval: Math.max(1, duration('recoveryInterval', options.recoveryInterval ?? 5000)),
    maxAttempts: wholeNumber('maxAttempts', options.maxAttempts ?? 3, 1),
    parks: options.exceptionHandler == null,
    shutdownTimeout: duration('shutdownTimeout', options.shutdownTimeout ?? 10_000),
  };
}

export function consumerOf({ gigaSpace, activeWhenPrimary = true }: ContainerOptions, name: string): SpaceConsumer {
  return new SpaceConsumer(gigaSpace, name, flag('activeWhenPrimary', activeWhenPrimary));
}

/** A wait for more entries, which happens under the batch's transaction. */
export function waitWithinTransaction(option: string, milliseconds: number, options: ContainerOptions): number {
  const manager = options.transactionManager ?? options.gigaSpace.transactionManager;
  const seconds = transactionTimeout(
    'txTimeout',
    options.txTimeout ?? manager?.defaultTimeout ?? DEFAULT_TRANSACTION_TIMEOUT,
  );
  if (duration(option, milliseconds) < seconds * 1000) return milliseconds;
  throw new OptionError(option, `must be shorter than the transaction timeout of ${seconds} s, which includes it`);
}
