import { PollingContainer, type PollingContainerOptions } from '../../events/containers/polling-container.js';
import { builtInElement } from '../built-in-element.js';
import { TEXT, unsupported } from '../option-specs.js';
import { CONSUMER_OPTIONS, CONTAINER_CHILDREN, containerBuiltIn } from './container.js';
import { LISTENER_OPTIONS, withListener } from './listener.js';
import { RECEIVE_HANDLER, type ReceiveOperationHandler } from './receive-handlers.js';

export const pollingContainer = containerBuiltIn({
  className: 'org.openspaces.events.polling.SimplePollingEventListenerContainer',
  defaultName: 'polling-container',
  type: PollingContainer,
  options: {
    ...CONSUMER_OPTIONS,
    ...LISTENER_OPTIONS,
    receive: TEXT,
    receiveOperationHandler: { type: RECEIVE_HANDLER },
    triggerOperationHandler: unsupported(),
  },
  create: ({
    receiveOperationHandler,
    ...options
  }: PollingContainerOptions & { receiveOperationHandler?: ReceiveOperationHandler }) =>
    new PollingContainer({ ...receiveOperationHandler?.options, ...withListener(options) }),
});

export const parsePollingContainer = builtInElement(pollingContainer, {
  ...CONTAINER_CHILDREN,
  listener: 'listener',
  'receive-operation-handler': 'receiveOperationHandler',
});
