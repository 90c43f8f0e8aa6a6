import { attributeOf } from '../../config/element.js';
import {
  NotifyContainer,
  type NotifyContainerOptions,
  type NotifyFlags,
} from '../../events/containers/notify-container.js';
import { builtInElement, type ChildParser } from '../built-in-element.js';
import { FLAG, GRID_REPLICATES, ignored, NUMBER, unsupported } from '../option-specs.js';
import { CONTAINER_CHILDREN, containerBuiltIn } from './container.js';
import { LISTENER_OPTIONS, withListener } from './listener.js';

/** Each flag, by the option that sets it. */
const FLAGS: Readonly<Record<string, keyof NotifyFlags>> = {
  notifyWrite: 'write',
  notifyUpdate: 'update',
  notifyTake: 'take',
  notifyLeaseExpire: 'leaseExpire',
  notifyUnmatched: 'unmatched',
  notifyMatchedUpdate: 'matchedUpdate',
  notifyRematchedUpdate: 'rematchedUpdate',
};

type Options = NotifyContainerOptions & Readonly<Record<string, unknown>>;

function flagsOf(options: Options): NotifyFlags {
  const flags = Object.entries(FLAGS).map(([option, flag]) => [flag, options[option] ?? options.notifyAll]);
  return { ...(Object.fromEntries(flags) as NotifyFlags), ...options.notify };
}

const NO_CONNECTION = ignored('there is no connection to lose', 'false');

export const notifyContainer = containerBuiltIn({
  className: 'org.openspaces.events.notify.SimpleNotifyEventListenerContainer',
  defaultName: 'notify-container',
  type: NotifyContainer,
  options: {
    ...LISTENER_OPTIONS,
    ...Object.fromEntries(Object.keys(FLAGS).map((option) => [option, FLAG])),
    notifyAll: FLAG,
    notify: { type: 'properties' },
    batchTime: NUMBER,
    maxBacklog: NUMBER,
    fifo: FLAG,
    performTakeOnNotify: FLAG,
    ignoreEventOnNullTake: FLAG,
    batchPendingThreshold: ignored(),
    comType: ignored(),
    durable: NO_CONNECTION,
    guaranteed: NO_CONNECTION,
    triggerNotifyTemplate: ignored(GRID_REPLICATES),
    replicateNotifyTemplate: ignored(GRID_REPLICATES),
    notifyFilter: unsupported('Narrow the template, or test the event in the listener.'),
  },
  create(options: Options) {
    const others = Object.entries(options).filter(([name]) => name !== 'notifyAll' && !(name in FLAGS));
    return new NotifyContainer({ ...withListener(Object.fromEntries(others) as Options), notify: flagsOf(options) });
  },
});

/** `<batch size>` is the option `batchSize`, and `<notify lease-expire>` is `notifyLeaseExpire`. */
const readPrefixed: ChildParser = (child, options) => {
  for (const attribute of child.attributes) {
    const option = `${child.name}-${attribute.name}`.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
    options.readAttribute(option, attribute);
  }
};

const readLease: ChildParser = (child, { context }) => {
  const neverEnds = attributeOf(child, 'auto-renew')?.value === 'true' && !attributeOf(child, 'renew-expiration');
  const fact = 'a container listens until it is stopped';
  if (neverEnds) context.ignored(child.location, `<${child.tag}>`, fact);
  else context.unsupported(child.location, `<${child.tag}>`, `Remove it: ${fact}.`);
};

export const parseNotifyContainer = builtInElement(notifyContainer, {
  ...CONTAINER_CHILDREN,
  listener: 'listener',
  notify: readPrefixed,
  batch: readPrefixed,
  lease: readLease,
});
