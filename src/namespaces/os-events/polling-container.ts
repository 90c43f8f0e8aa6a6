import {
  POLLING_OPTIONS,
  PollingContainer,
  type PollingContainerOptions,
} from '../../events/containers/polling-container.js';
import { builtInElement } from '../built-in-element.js';
import { unsupported } from '../unimplemented.js';
import { CONTAINER_CHILDREN, containerBuiltIn, THREAD_TUNING } from './container.js';
import { withListener } from './listener.js';
import { RECEIVE_HANDLER, type ReceiveOperationHandler } from './receive-handlers.js';

export const pollingContainer = containerBuiltIn({
  className: 'org.openspaces.events.polling.SimplePollingEventListenerContainer',
  defaultName: 'polling-container',
  type: PollingContainer,
  options: { ...POLLING_OPTIONS, receiveOperationHandler: RECEIVE_HANDLER },
  aliases: { eventListener: 'listener' },
  unimplemented: { ...THREAD_TUNING, triggerOperationHandler: unsupported() },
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
