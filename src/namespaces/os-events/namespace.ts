import { NAMESPACES } from '../../config/element.js';
import { notifyClasses, pollingClasses } from '../../events/containers/decorators.js';
import type { Namespace } from '../namespace.js';
import { switchOn } from '../switches.js';
import { containerDecorators } from './decorated-container.js';
import { listenerAdapter, parseListenerAdapter } from './listener.js';
import { notifyContainer, parseNotifyContainer } from './notify-container.js';
import { parsePollingContainer, pollingContainer } from './polling-container.js';
import { receiveHandlers } from './receive-handlers.js';

const feature = 'os-events:annotation-support';

export const eventsNamespace: Namespace = {
  uri: NAMESPACES['os-events'],
  builtIns: [pollingContainer, notifyContainer, listenerAdapter, ...receiveHandlers],
  elements: {
    'polling-container': parsePollingContainer,
    'notify-container': parseNotifyContainer,
    'annotation-adapter': parseListenerAdapter,
    'method-adapter': parseListenerAdapter,
    'annotation-support': switchOn(feature),
  },
  ...containerDecorators(
    { name: 'Polling', feature, container: pollingContainer, role: 'listener', marks: pollingClasses },
    { name: 'Notify', feature, container: notifyContainer, role: 'listener', marks: notifyClasses },
  ),
};
