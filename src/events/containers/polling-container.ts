import { option, type OptionsOf, readOptions } from '../../common/declaration.js';
import { CONSUMER_OPTIONS, CONTAINER_OPTIONS, loopSettings } from './container-options.js';
import { EventContainer } from './container.js';
import type { Data, Delivered, TypedListening } from './event-types.js';
import { LISTENING_OPTIONS, listenerWork, type SpaceDataEventListener } from './listener.js';
import { ReceiveOperationHandler, receiveOptionsOf } from './receive-handlers.js';
import { SpaceFeed, type ReceiveMode } from '../loop/space-feed.js';
import { type Template, templateSource } from './templates.js';

export const POLLING_OPTIONS = {
  ...CONTAINER_OPTIONS,
  ...CONSUMER_OPTIONS,
  ...LISTENING_OPTIONS,
  /** The most entries in one transaction. */
  batchSize: option.integer({ min: 1 }).default(1),
  /** After a read the entry stays, and comes again until it no longer matches. */
  receive: option.choice<ReceiveMode>('take', 'read', 'exclusive-read').default('take'),
  /** Stands for `receive`, `batchSize` and `useFifoGrouping`. */
  receiveOperationHandler: option.instance(ReceiveOperationHandler, 'one of the built-in receive operation handlers'),
};

export interface PollingContainerOptions<Event = object> extends OptionsOf<
  typeof POLLING_OPTIONS & typeof CONTAINER_OPTIONS & typeof CONSUMER_OPTIONS & typeof LISTENING_OPTIONS
> {
  listener: SpaceDataEventListener<Event> | object;
}

/** Hands each matching entry to a listener, under a transaction. */
export class PollingContainer<
  Declared = unknown,
  Q extends Template = object | string,
  AsArray extends boolean | undefined = boolean | undefined,
  Entry extends Delivered<Q, Declared> = Delivered<Q, Declared>,
> extends EventContainer<Entry> {
  constructor(given: TypedListening<PollingContainerOptions, Q, Data<Delivered<Q, Declared>, AsArray>, AsArray>) {
    const { receiveOperationHandler: handler } = readOptions(POLLING_OPTIONS, given as PollingContainerOptions);
    const stated = Object.entries(given).filter(([, value]) => value != null);
    const options = readOptions(POLLING_OPTIONS, {
      ...(handler && receiveOptionsOf(handler)),
      ...(Object.fromEntries(stated) as unknown as PollingContainerOptions),
    });
    const settings = loopSettings(options, 'polling-container');
    const source = { container: settings.name };
    const work = listenerWork(options, () => source);
    const mode = options.receive === 'take' ? 'update' : options.receive;
    const feed = new SpaceFeed(options, settings, templateSource(given, options.listener), mode);
    super(options, settings, feed, work);
  }
}
