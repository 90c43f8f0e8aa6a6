import { MemberMarks } from '../../common/decorators.js';
import { nearMiss } from '../../common/near-miss.js';
import { duration, flag, OptionError, required } from '../../common/options.js';
import type { GigaSpace } from '../../space/api/giga-space.js';
import type { Transaction } from '../../space/transactions/transaction.js';
import type { ContainerOptions } from './container-options.js';
import { guardOf } from './exception-handler.js';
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

export interface ListenerOptions<Event = never> {
  /** A function, or an object with `onEvent()`, a `@SpaceDataEvent` method or the method `methodName`. */
  listener: SpaceDataEventListener<Event> | object;
  methodName?: string;
  /** Calls the listener once with a batch as an array, not once for each entry. */
  passArrayAsIs?: boolean;
  /** The lease of results, in milliseconds. Default: that of the GigaSpace. */
  writeLease?: number;
  /** Whether a result may replace an entry with its id. Default true. */
  updateOrWrite?: boolean;
  /** How long a result waits for an entry that another transaction holds, in milliseconds. Default: that of any write. */
  updateTimeout?: number;
}

export const LISTENER_OPTIONS: readonly (keyof ListenerOptions)[] = [
  'listener',
  'methodName',
  'passArrayAsIs',
  'writeLease',
  'updateOrWrite',
  'updateTimeout',
];

export const eventMethods = new MemberMarks<undefined>();

type Listener = SpaceDataEventListener<object>;

/** Hands entries to the listener and writes its results back. `admit` may leave an entry out. */
export function listenerWork(
  options: ListenerOptions & ContainerOptions,
  sourceOf: (deliveries: readonly Delivery[]) => EventSource,
  admit?: (delivery: Delivery) => Promise<boolean>,
): (batch: Batch) => Promise<void> {
  const { gigaSpace } = options;
  const listener = adapt(required('listener', options.listener), options.methodName);
  const asArray = flag('passArrayAsIs', options.passArrayAsIs ?? false);
  const writeBack = resultWriter(options);
  const guard = guardOf(options);

  async function deliver(offered: readonly Delivery[], batch: Batch): Promise<void> {
    const deliveries = admit ? await admitted(offered, admit) : offered;
    if (deliveries.length === 0) return;
    const data = asArray ? deliveries.map(({ entry }) => entry) : deliveries[0]!.entry;
    const source = sourceOf(deliveries);
    const call = async () => writeBack(await listener(data, gigaSpace, batch.transaction, source));
    await guard(call, data, batch, deliveries, source);
  }

  return async (batch) => {
    if (asArray) return deliver(batch.deliveries, batch);
    for (const [position, delivery] of batch.deliveries.entries()) {
      batch.transaction.signal.throwIfAborted();
      batch.position = position;
      await deliver([delivery], batch);
    }
  };
}

async function admitted(offered: readonly Delivery[], admit: (delivery: Delivery) => Promise<boolean>) {
  const deliveries: Delivery[] = [];
  for (const delivery of offered) if (await admit(delivery)) deliveries.push(delivery);
  return deliveries;
}

function resultWriter(options: ListenerOptions & ContainerOptions): (result: unknown) => unknown {
  const { gigaSpace, writeLease, updateOrWrite = true, updateTimeout } = options;
  const terms = {
    lease: writeLease === undefined ? undefined : duration('writeLease', writeLease),
    mode: flag('updateOrWrite', updateOrWrite) ? 'update-or-write' : 'write-only',
    timeout: updateTimeout === undefined ? undefined : duration('updateTimeout', updateTimeout),
  } as const;
  // An arrow function often returns a number or a boolean by the way, and neither can be an entry.
  const isEntry = (value: unknown): value is object => typeof value === 'object' && value !== null;
  return (result) => {
    if (Array.isArray(result)) return gigaSpace.writeMultiple(result.filter(isEntry), terms);
    return isEntry(result) ? gigaSpace.write(result, terms) : undefined;
  };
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
