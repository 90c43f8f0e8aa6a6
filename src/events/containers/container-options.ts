import { getOrAdd } from '../../common/collections.js';
import { option, type SettingsOf } from '../../common/declaration.js';
import { defaultLogger } from '../../common/logger.js';
import { OptionError } from '../../common/options.js';
import { GigaSpace } from '../../space/api/giga-space.js';
import { SpaceConsumer } from '../../space/api/space-consumer.js';
import { DEFAULT_TRANSACTION_TIMEOUT, TransactionManager } from '../../space/transactions/transaction-manager.js';
import type { LoopSettings } from '../loop/loop-settings.js';
import type { DynamicTemplate, ExceptionHandling } from './event-types.js';
import type { Template } from './templates.js';

/** What every container takes. */
export const CONTAINER_OPTIONS = {
  /** The GigaSpace whose entries it handles. */
  gigaSpace: option.instance(GigaSpace).required(),
  /** Names the container in logs and owns its parked entries, so keep it the same across restarts. */
  name: option.text(),
  /** The manager that supplies the default timeout. A container claims under a transaction with or without one. */
  transactionManager: option.instance(TransactionManager, 'a transaction manager'),
  /** How many seconds a batch may take, counted from the take. By default, the manager's timeout, or else 90. */
  txTimeout: option.seconds(),
  /** Decides what happens after an error, in place of retrying and parking. */
  exceptionHandler: option.object<ExceptionHandling<object>>(),
  /** How often an entry that is at fault is tried before it is parked. */
  maxAttempts: option.integer({ min: 1 }).default(3),
  /** The longest pause between attempts, in milliseconds. */
  recoveryInterval: option.milliseconds().default(5000),
  /** How many milliseconds a stop waits for work in flight. */
  shutdownTimeout: option.milliseconds().default(10_000),
  /** Whether a unit or a configurer starts the container. */
  autoStart: option.flag().default(true),
  /** Stands by while its space is a backup. On a proxy or a clustered GigaSpace, it never does. */
  activeWhenPrimary: option.flag().default(true),
  logger: option.logger(),
};

/** The further options of the containers that take their work from the space. */
export const CONSUMER_OPTIONS = {
  /** The entries to consume. A provider of templates is recognised here too. */
  template: option.any<Template | null>(),
  /** Asked before each batch, and at least every 250 ms while there is no work. */
  dynamicTemplate: option.object<DynamicTemplate<Template>>(),
  /** How many consumers always run, each with one batch in flight. */
  concurrentConsumers: option.integer({ min: 1 }).default(1),
  /** How many may run while there is a backlog. It is never below the usual number, which is also its default. */
  maxConcurrentConsumers: option.integer({ min: 1 }),
  /** Keeps each FIFO group in write order, however many consumers run. The type needs a grouping property. */
  useFifoGrouping: option.flag().default(false),
  /** How many milliseconds a batch that is not full waits for more entries. */
  lingerTime: option.milliseconds().default(0),
  /** The longest that an idle container goes without looking, in milliseconds. A write wakes it at once. */
  receiveTimeout: option.milliseconds().default(60_000),
};

export type ContainerSettings = SettingsOf<typeof CONTAINER_OPTIONS>;
type ConsumerSettings = ContainerSettings & SettingsOf<typeof CONSUMER_OPTIONS> & { readonly batchSize: number };

export function loopSettings(settings: ConsumerSettings, defaultName: string): LoopSettings {
  const { concurrentConsumers, maxConcurrentConsumers = 1 } = settings;
  return {
    name: settings.name ?? unusedName(settings.gigaSpace, defaultName),
    logger: settings.logger ?? defaultLogger(),
    batchSize: settings.batchSize,
    grouped: settings.useFifoGrouping,
    concurrentConsumers,
    maxConcurrentConsumers: Math.max(concurrentConsumers, maxConcurrentConsumers),
    lingerTime: waitWithinTransaction('lingerTime', settings.lingerTime, txTimeoutOf(settings)),
    // Zero means "do not wait" in a pu.xml, which here would only spin.
    receiveTimeout: settings.receiveTimeout || (CONSUMER_OPTIONS.receiveTimeout.facts.default as number),
    recoveryInterval: Math.max(1, settings.recoveryInterval),
    maxAttempts: settings.maxAttempts,
    parks: settings.exceptionHandler === undefined,
    shutdownTimeout: settings.shutdownTimeout,
  };
}

export function consumerOf({ gigaSpace, activeWhenPrimary }: ContainerSettings, name: string): SpaceConsumer {
  return new SpaceConsumer(gigaSpace, name, activeWhenPrimary);
}

export function txTimeoutOf({ txTimeout, transactionManager, gigaSpace }: ContainerSettings): number {
  return (
    txTimeout ?? (transactionManager ?? gigaSpace.transactionManager)?.defaultTimeout ?? DEFAULT_TRANSACTION_TIMEOUT
  );
}

/** A wait for more entries, which happens under the batch's transaction. */
export function waitWithinTransaction(name: string, milliseconds: number, seconds: number): number {
  if (milliseconds < seconds * 1000) return milliseconds;
  throw new OptionError(name, `must be shorter than the transaction timeout of ${seconds} s, which includes it`);
}

const namesBySpace = new WeakMap<object, Set<string>>();

/** The names of a space's containers that have not been destroyed. */
export function namesInUse({ space }: GigaSpace): Set<string> {
  return getOrAdd(namesBySpace, space, () => new Set());
}

/** Parked entries are filed by name, so containers that were given none must not share one. */
function unusedName(gigaSpace: GigaSpace, stem: string): string {
  const names = namesInUse(gigaSpace);
  let name = stem;
  for (let number = 2; names.has(name); number++) name = `${stem}-${number}`;
  return name;
}
