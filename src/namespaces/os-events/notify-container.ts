import { attributeOf, type XmlElement, attributeValue, camelCase } from '../../config/element.js';
import {
  kindsOf,
  NOTIFY_OPTIONS,
  NOTIFY_SWITCHES,
  NotifyContainer,
  type NotifyContainerOptions,
  withFlags,
} from '../../events/containers/notify-container.js';
import { BuiltInOptions } from '../built-in-options.js';
import { GRID_REPLICATES, ignored, unsupported } from '../built-in.js';
import { containerBuiltIn } from './container.js';
import { withListener } from './listener.js';

const NO_CONNECTION = ignored('there is no connection to lose', 'false');

export const notifyContainer = containerBuiltIn({
  classNames: ['org.openspaces.events.notify.SimpleNotifyEventListenerContainer'],
  defaultName: 'notify-container',
  type: NotifyContainer,
  options: { ...NOTIFY_OPTIONS, ...NOTIFY_SWITCHES },
  children: {
    listener: 'listener',
    notify: readPrefixed,
    batch: readPrefixed,
    lease: readLease,
    'notify-filter': 'notifyFilter',
  },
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
  check: (options) => void kindsOf(withFlags<Partial<NotifyContainerOptions>>(options.constants()).notify),
  create: (options: NotifyContainerOptions) => new NotifyContainer(withFlags(withListener(options))),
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
