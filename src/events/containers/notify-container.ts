import { flag, OptionError, wholeNumber } from '../../common/options.js';
import { CONTAINER_OPTIONS, loopSettings, waitWithinTransaction, type ContainerOptions } from './container-options.js';
import { EventContainer, type ContainerStats } from './container.js';
import { LISTENER_OPTIONS, listenerWork, type ListenerOptions, type NotificationKind } from './listener.js';
import type { Delivery } from '../loop/feed.js';
import type { LoopSettings } from '../loop/loop-settings.js';
import { NotificationFeed, type Notification } from '../loop/notification-feed.js';
import { templateSource, type Template } from './templates.js';

/** Which changes to hear of. With none set to true, it is writes alone. */
export interface NotifyFlags {
  write?: boolean;
  /** Both `matchedUpdate` and `rematchedUpdate`. */
  update?: boolean;
  take?: boolean;
  leaseExpire?: boolean;
  /** An update after which the entry no longer matches. */
  unmatched?: boolean;
  /** An update that makes the entry match. */
  matchedUpdate?: boolean;
  /** An update of an entry that matched before and still does. */
  rematchedUpdate?: boolean;
}

export interface NotifyContainerOptions<Event = never> extends ContainerOptions, ListenerOptions<Event> {
  template?: Template;
  notify?: NotifyFlags;
  /** The most events in one transaction. Default 1. */
  batchSize?: number;
  /** How long a batch that is not full waits for more events, in milliseconds. Default 0. */
  batchTime?: number;
  /** Lets no event overtake one that is being retried. */
  fifo?: boolean;
  /** Takes the entry, in the listener's transaction, before calling it. */
  performTakeOnNotify?: boolean;
  /** Skips the event when that take finds nothing. */
  ignoreEventOnNullTake?: boolean;
  /** With this many events waiting or parked, writers of the template's type wait. Default 100000. */
  maxBacklog?: number;
}

export interface NotifyStats extends ContainerStats {
  readonly backlog: number;
  /** Changes of the space that never reached the container, whether or not they would have matched. */
  readonly dropped: number;
}

const NOTIFY_OPTIONS: readonly (keyof NotifyContainerOptions)[] = [
  ...CONTAINER_OPTIONS,
  ...LISTENER_OPTIONS,
  'template',
  'notify',
  'batchSize',
  'batchTime',
  'fifo',
  'performTakeOnNotify',
  'ignoreEventOnNullTake',
  'maxBacklog',
];

const KINDS: Record<keyof NotifyFlags, readonly NotificationKind[]> = {
  write: ['write'],
  update: ['matched-update', 'rematched-update'],
  take: ['take'],
  leaseExpire: ['lease-expire'],
  unmatched: ['unmatched'],
  matchedUpdate: ['matched-update'],
  rematchedUpdate: ['rematched-update'],
};

/** Tells a listener of committed changes to matching entries. */
export class NotifyContainer<Event = never> extends EventContainer {
  readonly #feed: NotificationFeed;
  readonly #settings: LoopSettings;

  constructor(options: NotifyContainerOptions<Event>) {
    const settings = {
      ...loopSettings(options, { name: 'notify-container', batchSize: 1, known: NOTIFY_OPTIONS }),
      lingerTime: waitWithinTransaction('batchTime', options.batchTime ?? 0, options),
      grouped: flag('fifo', options.fifo ?? false),
    };
    const work = listenerWork(
      options,
      (deliveries) => {
        const kinds = deliveries.map((delivery) => (delivery as Notification).kind);
        return { container: settings.name, kind: kinds[0], kinds };
      },
      taker(options),
    );
    const template = templateSource(options, options.listener);
    if (template.dynamic) throw new OptionError('template', 'of a notify container cannot be dynamic');
    const maxBacklog = wholeNumber('maxBacklog', options.maxBacklog ?? 100_000, 1);
    const feed = new NotificationFeed(options, settings, { template, kinds: kindsOf(options.notify), maxBacklog });
    super(options, settings, feed, work);
    this.#feed = feed;
    this.#settings = settings;
  }

  /** Stops listening, and delivers the backlog until `shutdownTimeout`. */
  override async stop(): Promise<void> {
    const wasStarted = this.stats().state !== 'stopped';
    await super.stop();
    const { backlog } = this.#feed;
    if (!wasStarted || backlog === 0) return;
    this.#settings.logger.warn(
      { container: this.name, backlog },
      `${this.name} stopped with ${backlog} events undelivered; they are lost unless it is started again`,
    );
  }

  override stats(): NotifyStats {
    return { ...super.stats(), backlog: this.#feed.backlog, dropped: this.#feed.dropped };
  }
}

function kindsOf(flags: NotifyFlags = {}): Set<NotificationKind> {
  const kinds = Object.entries(flags).flatMap(([name, value]: [string, boolean | undefined]) => {
    if (!Object.hasOwn(KINDS, name)) {
      throw new OptionError('notify', `has no flag "${name}"; it has ${Object.keys(KINDS).join(', ')}`);
    }
    return flag(name, value ?? false) ? KINDS[name as keyof NotifyFlags] : [];
  });
  if (kinds.length > 0) return new Set(kinds);
  if (flags.write === false) throw new OptionError('notify', 'must have a flag that is true');
  return new Set(KINDS.write);
}

function taker(options: NotifyContainerOptions): ((delivery: Delivery) => Promise<boolean>) | undefined {
  const ignoreMissing = flag('ignoreEventOnNullTake', options.ignoreEventOnNullTake ?? false);
  if (!flag('performTakeOnNotify', options.performTakeOnNotify ?? false)) return undefined;
  return async ({ metadata: { typeName, id } }) =>
    (await options.gigaSpace.takeById(typeName, id, { timeout: 0 })) !== undefined || !ignoreMissing;
}
