import { option, type SettingsOf } from '../../common/declaration.js';
import { MemberMarks } from '../../common/decorators.js';
import { defaultLogger } from '../../common/logger.js';
import { nearMiss } from '../../common/near-miss.js';
import { OptionError } from '../../common/options.js';
import type { GigaSpace } from '../../space/api/giga-space.js';
import { Hold } from '../../space/api/hold.js';
import type { Transaction } from '../../space/transactions/transaction.js';
import type { ContainerSettings } from './container-options.js';
import { guardOf } from './exception-handler.js';
import { cutShort } from '../loop/backpressure.js';
import type { Batch, Delivery } from '../loop/feed.js';
import { markedMembers } from './templates.js';

export type NotificationKind = 'write' | 'matched-update' | 'rematched-update' | 'unmatched' | 'take' | 'lease-expire';

/** Where an event comes from. */
export interface EventSource {
  /** The container's name. */
  readonly container: string;
  /** In a notify container, what happened to each entry that the listener was given. */
  readonly kinds?: readonly NotificationKind[];
  /** In a notify container, what happened to the entry, or to the first of an array. */
  readonly kind?: NotificationKind;
}

/** An entry that it returns, or an array of them, is written to the space in the same transaction. */
export type SpaceDataEventListener<Event = never> = (
  event: Event,
  gigaSpace: GigaSpace,
  transaction: Transaction,
  source: EventSource,
) => unknown;

export const LISTENER_OPTIONS = {
  /** A function, or an object with `onEvent()`, a `@SpaceDataEvent` method or the method `methodName`. */
  listener: option.object<object>().required(),
  /** The method of the listener that receives the events. */
  methodName: option.text(),
  /** Calls the listener once with a batch as an array, not once for each entry. */
  passArrayAsIs: option.flag().default(false),
  /** How many milliseconds a result lives once it is written to the space. By default, as long as any entry. */
  writeLease: option.milliseconds(),
  /** Lets a result replace the entry with its id. */
  updateOrWrite: option.flag().default(true),
  /** How many milliseconds a result waits for an entry that a transaction holds. By default, as long as any write. */
  updateTimeout: option.milliseconds(),
};

/** What the containers that have a listener take. */
export const LISTENING_OPTIONS = {
  ...LISTENER_OPTIONS,
  /**
   * Whether the listener's calls on the space join the container's transaction, or commit by themselves. By default they
   * join it in a container that has `tx-support` or `@TransactionalEvent`, or that is made with `new`.
   */
  transactional: option.flag(),
};

/** In GigaSpaces, a listener runs in a transaction only if its container is given one. */
export function isTransactional(options: { transactional?: boolean; transactionManager?: object; txTimeout?: number }) {
  return options.transactional ?? (options.transactionManager ?? options.txTimeout) != null;
}

type ListenerSettings = SettingsOf<typeof LISTENING_OPTIONS> & ContainerSettings;

export const eventMethods = new MemberMarks<undefined>();

type Listener = SpaceDataEventListener<object>;

/** Hands entries to the listener and writes its results back. `admit` may leave an entry out. */
export function listenerWork(
  options: ListenerSettings,
  sourceOf: (deliveries: readonly Delivery[]) => EventSource,
  admit?: (delivery: Delivery) => Promise<boolean>,
): (batch: Batch) => Promise<void> {
  const { gigaSpace, passArrayAsIs: asArray } = options;
  const listener = adapt(options.listener, options.methodName);
  const terms = {
    lease: options.writeLease,
    mode: options.updateOrWrite ? 'update-or-write' : 'write-only',
    timeout: options.updateTimeout,
  } as const;
  const writeBack = (result: unknown): unknown => {
    if (Array.isArray(result)) return gigaSpace.writeMultiple(entriesIn(result), terms);
    return isEntry(result) ? gigaSpace.write(result, terms) : undefined;
  };
  const guard = guardOf(options);
  let hasWarned = false;

  async function deliver(
    offered: readonly Delivery[],
    batch: Batch,
    write: typeof writeBack,
    hold?: Hold,
  ): Promise<void> {
    const deliveries = admit ? await admitted(offered, admit) : offered;
    if (deliveries.length === 0) return;
    const data = asArray ? deliveries.map(({ entry }) => entry) : deliveries[0]!.entry;
    const source = sourceOf(deliveries);
    const { transaction } = batch;
    if (admit) hold?.add(deliveries.map(({ entry }) => entry));
    const call = async () => {
      const result = await listener(data, gigaSpace, transaction, source);
      if (!hold) return write(result);
      // A result always replaces its event in one step.
      const written = await transaction.run(() => write(result));
      hold.add(entriesIn(result));
      return written;
    };
    const guarded = () => guard(call, data, batch, deliveries, source);
    try {
      await (hold ? hold.run(guarded) : guarded());
    } catch (error) {
      if (hold?.hasActedAlone && !hasWarned) {
        hasWarned = true;
        (options.logger ?? defaultLogger()).warn({ container: source.container }, notUndone(source.container));
      }
      throw error;
    }
  }

  return async (batch) => {
    const claimed = () => batch.deliveries.concat(batch.passedOver).flatMap(({ stored }) => stored ?? []);
    const hold = options.transactional === false ? new Hold(batch.transaction, gigaSpace.space, claimed()) : undefined;
    if (asArray) return deliver(batch.deliveries, batch, writeBack, hold);
    // An exception handler is told of each call's outcome, that of its write included, before the next call.
    const gathers = batch.deliveries.length > 1 && !options.exceptionHandler;
    const results = gathers ? gigaSpace.gatherWrites(terms) : undefined;
    for (const [position, delivery] of batch.deliveries.entries()) {
      batch.transaction.signal.throwIfAborted();
      if (results?.failure) break;
      if (position > 0 && cutShort(batch, position)) break;
      batch.position = position;
      const write: typeof writeBack = results ? (result) => results.add(entriesIn(result), position) : writeBack;
      await deliver([delivery], batch, write, hold);
    }
    if (!results) return;
    await results.send();
    if (!results.failure) return;
    batch.position = results.failure.position;
    throw results.failure.error;
  };
}

const notUndone = (container: string): string =>
  `The listener of ${container} is not transactional, so its event comes again, but what it wrote stays and what it ` +
  'took is gone. To have those undone with the event, add tx-support, @TransactionalEvent or transactional.';

async function admitted(offered: readonly Delivery[], admit: (delivery: Delivery) => Promise<boolean>) {
  const deliveries: Delivery[] = [];
  for (const delivery of offered) if (await admit(delivery)) deliveries.push(delivery);
  return deliveries;
}

/** An arrow function often returns a number or a boolean by the way, and neither can be an entry. */
function isEntry(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

function entriesIn(result: unknown): object[] {
  return (Array.isArray(result) ? result : [result]).filter(isEntry);
}

function adapt(listener: object, methodName: string | undefined): Listener {
  if (typeof listener === 'function' && methodName === undefined) return listener as Listener;
  const marked = methodName === undefined ? markedMembers(eventMethods, listener) : [methodName];
  if (marked.length > 1) {
    throw new OptionError('listener', `must have one @SpaceDataEvent method, not ${marked.map(String).join(' and ')}`);
  }
  const method: unknown = Reflect.get(listener, marked[0] ?? 'onEvent');
  if (typeof method === 'function') return (method as Listener).bind(listener);
  if (methodName === undefined) {
    throw new OptionError('listener', 'must be a function, or have a method onEvent() or one marked @SpaceDataEvent');
  }
  const similar = nearMiss(methodName, Object.getOwnPropertyNames(Object.getPrototypeOf(listener) ?? {}));
  const hint = similar ? `. Did you mean "${similar}"?` : '';
  throw new OptionError('methodName', `must name a method of the listener, which has no "${methodName}"${hint}`);
}
