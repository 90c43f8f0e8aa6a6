import { option } from '../../common/declaration.js';
import { attributeOf, type XmlElement, attributeValue, camelCase } from '../../config/element.js';
import {
  kindsOf,
  NOTIFY_FLAGS,
  NOTIFY_OPTIONS,
  NotifyContainer,
  type NotifyContainerOptions,
  type NotifyFlags,
} from '../../events/containers/notify-container.js';
import { BuiltInOptions } from '../built-in-options.js';
import { GRID_REPLICATES, ignored, unsupported } from '../built-in.js';
import { containerBuiltIn } from './container.js';
import { withListener } from './listener.js';

/** Each flag, by the option that sets it: `notifyWrite` sets `write`. */
const FLAGS = Object.fromEntries(
  Object.keys(NOTIFY_FLAGS).map((flag) => [`notify${flag[0]!.toUpperCase()}${flag.slice(1)}`, flag]),
);

type Options = NotifyContainerOptions & Readonly<Record<string, unknown>>;

function flagsOf(options: Options): NotifyFlags {
  const flags = Object.entries(FLAGS).map(([name, flag]) => [flag, options[name] ?? options.notifyAll]);
  return { ...(Object.fromEntries(flags) as NotifyFlags), ...options.notify };
}

const NO_CONNECTION = ignored('there is no connection to lose', 'false');

export const notifyContainer = containerBuiltIn({
  classNames: ['org.openspaces.events.notify.SimpleNotifyEventListenerContainer'],
  defaultName: 'notify-container',
  type: NotifyContainer,
  options: {
    ...NOTIFY_OPTIONS,
    ...Object.fromEntries([...Object.keys(FLAGS), 'notifyAll'].map((name) => [name, option.flag()])),
  },
  children: { listener: 'listener', notify: readPrefixed, batch: readPrefixed, lease: readLease },
  aliases: { eventListener: 'listener' },
  unimplemented: {
    batchPendingThreshold: ignored(),
    comType: ignored(),
    durable: NO_CONNECTION,
    guaranteed: NO_CONNECTION,
    triggerNotifyTemplate: ignored(GRID_REPLICATES),
    replicateNotifyTemplate: ignored(GRID_REPLICATES),
    notifyFilter: unsupported('Narrow the template, or test the event in the listener.'),
  },
  check: (options) => void kindsOf(flagsOf(options.constants() as Options)),
  create(options: Options) {
    const others = Object.entries(options).filter(([name]) => name !== 'notifyAll' && !(name in FLAGS));
    return new NotifyContainer({ ...withListener(Object.fromEntries(others) as Options), notify: flagsOf(options) });
  },
});

/** `<batch size>` is the option `batchSize`, and `<notify lease-expire>` is `notifyLeaseExpire`. */
function readPrefixed({ name, attributes }: XmlElement, options: BuiltInOptions): void {
  for (const attribute of attributes) options.readAttribute(camelCase(`${name}-${attribute.name}`), attribute);
}

function readLease(child: XmlElement, { context }: BuiltInOptions): void {
  const neverEnds = attributeValue(child, 'auto-renew') === 'true' && !attributeOf(child, 'renew-expiration');
  const fact = 'a container listens until it is stopped';
  if (neverEnds) context.ignored(child.location, `<${child.tag}>`, fact);
  else context.unsupported(child.location, `<${child.tag}>`, `Remove it: ${fact}.`);
}
