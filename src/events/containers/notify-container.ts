import { option, type OptionsOf, readOptions, type SettingsOf } from '../../common/declaration.js';
import { flag, OptionError } from '../../common/options.js';
import { CONSUMER_OPTIONS, CONTAINER_OPTIONS, loopSettings } from './container-options.js';
import { EventContainer, type ContainerStats } from './container.js';
import type { Data, Delivered, TypedListening } from './event-types.js';
import { LISTENING_OPTIONS, listenerWork, type NotificationKind, type SpaceDataEventListener } from './listener.js';
import type { Delivery } from '../loop/feed.js';
import type { LoopSettings } from '../loop/loop-settings.js';
import { NotificationFeed, type Notification } from '../loop/notification-feed.js';
import { templateSource, type Template } from './templates.js';

export const NOTIFY_FLAGS = {
  /** A new entry. */
  write: option.flag(),
  /** An update that begins or keeps a match. */
  update: option.flag(),
  /** A take. */
  take: option.flag(),
  /** The end of a lease. */
  leaseExpire: option.flag(),
  /** An update after which the entry no longer matches. */
  unmatched: option.flag(),
  /** An update that makes the entry match. */
  matchedUpdate: option.flag(),
  /** An update of an entry that matched before and still does. */
  rematchedUpdate: option.flag(),
};

export interface NotifyFlags extends OptionsOf<typeof NOTIFY_FLAGS> {}

/** Each flag, by the option that sets it in GigaSpaces: `notifyWrite` sets `write`. */
const SWITCHED = Object.fromEntries(
  Object.keys(NOTIFY_FLAGS).map((flag) => [`notify${flag[0]!.toUpperCase()}${flag.slice(1)}`, flag]),
);

export const NOTIFY_SWITCHES = Object.fromEntries(
  [...Object.keys(SWITCHED), 'notifyAll'].map((name) => [name, option.flag()]),
) as Record<`notify${Capitalize<keyof NotifyFlags> | 'All'}`, ReturnType<typeof option.flag>>;

/** The options with their switches turned into `notify`. */
export function withFlags<Options extends { notify?: NotifyFlags }>(options: Options): Options {
  const given = options as Record<string, unknown>;
  const flags = Object.entries(SWITCHED).map(([name, flag]) => [flag, given[name] ?? given.notifyAll] as const);
  const others = Object.entries(given).filter(([name]) => !(name in NOTIFY_SWITCHES));
  return { ...(Object.fromEntries(others) as Options), notify: { ...Object.fromEntries(flags), ...options.notify } };
}

export const NOTIFY_OPTIONS = {
  ...CONTAINER_OPTIONS,
  ...LISTENING_OPTIONS,
  /** The entries to watch. */
  template: option.any<Template | null>(),
  /** Which changes to hear of. With none set to true, it is writes alone. */
  notify: option.record<NotifyFlags>(),
  /** The most events in one transaction. */
  batchSize: option.integer({ min: 1 }).default(1),
  /** How many milliseconds a batch that is not full waits for more events. */
  batchTime: option.milliseconds().default(0),
  /** Lets no event overtake one that is being retried. */
  fifo: option.flag().default(false),
  /** Takes the entry, in the listener's transaction, before calling it. */
  performTakeOnNotify: option.flag().default(false),
  /** Skips the event when that take finds nothing. */
  ignoreEventOnNullTake: option.flag().default(false),
  /** With this many events waiting or parked, writers of the template's type wait. */
  maxBacklog: option.integer({ min: 1 }).default(100_000),
};

export interface NotifyContainerOptions<Event = object> extends OptionsOf<
  typeof NOTIFY_OPTIONS & typeof CONTAINER_OPTIONS & typeof LISTENING_OPTIONS
> {
  listener: SpaceDataEventListener<Event> | object;
}

export interface NotifyStats extends ContainerStats {
  readonly backlog: number;
  /** Changes of the space that never reached the container, whether or not they would have matched. */
  readonly dropped: number;
}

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
export class NotifyContainer<
  Declared = unknown,
  Q extends Template = object | string,
  AsArray extends boolean | undefined = boolean | undefined,
  Entry extends Delivered<Q, Declared> = Delivered<Q, Declared>,
> extends EventContainer<Entry> {
  readonly #feed: NotificationFeed;
  readonly #settings: LoopSettings;

  constructor(given: TypedListening<NotifyContainerOptions, Q, Data<Delivered<Q, Declared>, AsArray>, AsArray>) {
    const options = readOptions(NOTIFY_OPTIONS, given as NotifyContainerOptions);
    const settings = {
      ...loopSettings({ ...readOptions(CONSUMER_OPTIONS, {}), ...options }, 'notify-container'),
      lingerTime: options.batchTime,
      grouped: options.fifo,
    };
    const work = listenerWork(
      options,
      (deliveries) => {
        const kinds = deliveries.map((delivery) => (delivery as Notification).kind);
        return { container: settings.name, kind: kinds[0], kinds };
      },
      taker(options),
    );
    const template = templateSource(given, options.listener);
    if (template.dynamic) throw new OptionError('template', 'of a notify container cannot be dynamic');
    const { maxBacklog } = options;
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

export function kindsOf(flags: NotifyFlags = {}): Set<NotificationKind> {
  const kinds = Object.entries(flags).flatMap(([name, value]) => {
    if (!Object.hasOwn(KINDS, name)) {
      throw new OptionError('notify', `has no flag "${name}"; it has ${Object.keys(KINDS).join(', ')}`);
    }
    return flag(name, (value ?? false) as boolean) ? KINDS[name as keyof NotifyFlags] : [];
  });
  if (kinds.length > 0) return new Set(kinds);
  if (flags.write === false) throw new OptionError('notify', 'must have a flag that is true');
  return new Set(KINDS.write);
}

function taker(options: SettingsOf<typeof NOTIFY_OPTIONS>): ((delivery: Delivery) => Promise<boolean>) | undefined {
  if (!options.performTakeOnNotify) return undefined;
  return async ({ metadata: { typeName, id } }) =>
    (await options.gigaSpace.takeById(typeName, id, { timeout: 0 })) !== undefined || !options.ignoreEventOnNullTake;
}
