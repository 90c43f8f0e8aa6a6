import { NAMESPACES } from '../../config/element.js';
import { eventDrivenClasses, notifyClasses, pollingClasses } from '../../events/containers/decorators.js';
import { builtIn } from '../built-in.js';
import type { Namespace } from '../namespace.js';
import { switchOn } from '../switches.js';
import { containerDecorators } from './decorated-container.js';
import { listenerAdapter } from './listener.js';
import { notifyContainer } from './notify-container.js';
import { pollingContainer, receiveHandlers } from './polling-container.js';
import { kafkaSource, sourceContainer } from './source-container.js';

const feature = 'os-events:annotation-support';

const decorators = containerDecorators(
  { name: 'Polling', feature, container: pollingContainer, role: 'listener', marks: pollingClasses },
  { name: 'Notify', feature, container: notifyContainer, role: 'listener', marks: notifyClasses },
);

/** As a template, it matches every entry. */
const anyEntry = builtIn({ classNames: ['java.lang.Object'], type: Object, options: {}, create: () => ({}) });

export const eventsNamespace: Namespace = {
  uri: NAMESPACES['os-events'],
  builtIns: [...receiveHandlers, anyEntry],
  elements: {
    'polling-container': pollingContainer,
    'notify-container': notifyContainer,
    'source-container': sourceContainer,
    'kafka-source': kafkaSource,
    'annotation-adapter': listenerAdapter,
    'method-adapter': listenerAdapter,
    'annotation-support': switchOn(feature),
  },
  stereotypes: { ...decorators.stereotypes, EventDriven: (type) => eventDrivenClasses.own(type) !== undefined },
  prepare: (context) => decorators.prepare?.(context),
};
