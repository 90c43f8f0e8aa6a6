import { oneOf } from '../../common/options.js';
import { CONSUMER_OPTIONS, loopSettings, type ConsumerOptions } from './container-options.js';
import { EventContainer } from './container.js';
import { LISTENER_OPTIONS, listenerWork, type ListenerOptions } from './listener.js';
import { SpaceFeed, type ReceiveMode } from '../loop/space-feed.js';
import { templateSource } from './templates.js';

const RECEIVE_MODES: readonly ReceiveMode[] = ['take', 'read', 'exclusive-read'];

export interface PollingContainerOptions<Event = never> extends ConsumerOptions, ListenerOptions<Event> {
  /** Default `take`. After a read the entry stays, and comes again until it no longer matches. */
  receive?: ReceiveMode;
}

/** Hands each matching entry to a listener, under a transaction. */
export class PollingContainer<Event = never> extends EventContainer {
  constructor(options: PollingContainerOptions<Event>) {
    const settings = loopSettings(options, {
      name: 'polling-container',
      batchSize: 1,
      known: [...CONSUMER_OPTIONS, ...LISTENER_OPTIONS, 'receive'],
    });
    const receive = oneOf('receive', options.receive ?? 'take', RECEIVE_MODES);
    const source = { container: settings.name };
    const work = listenerWork(options, () => source);
    super(
      options,
      settings,
      new SpaceFeed(options, settings, templateSource(options, options.listener), receive),
      work,
    );
  }
}
