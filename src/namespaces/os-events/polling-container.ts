import { option } from '../../common/declaration.js';
import {
  POLLING_OPTIONS,
  PollingContainer,
  type PollingContainerOptions,
} from '../../events/containers/polling-container.js';
import * as handlers from '../../events/containers/receive-handlers.js';
import { unsupported, builtIn, type BuiltIn, ignored } from '../built-in.js';
import { containerBuiltIn, THREAD_TUNING } from './container.js';
import { withListener } from './listener.js';

const WOKEN = ignored('a write wakes the container at once');

function handler(type: new () => handlers.ReceiveOperationHandler): BuiltIn {
  const isMulti = type.prototype instanceof handlers.MultiReceiveOperationHandler;
  const options = {
    ...(isMulti && { maxEntries: option.integer({ min: 1 }).default(50) }),
    useFifoGrouping: option.flag(),
  };
  return builtIn({
    classNames: [`org.openspaces.events.polling.receive.${type.name}`],
    type,
    options,
    unimplemented: {
      nonBlocking: WOKEN,
      nonBlockingFactor: WOKEN,
      useMemoryOnlySearch: ignored('a search never asks a database'),
    },
    create: (given: object) => Object.assign(new type(), given),
  });
}

export const receiveHandlers = [
  handlers.SingleTakeReceiveOperationHandler,
  handlers.MultiTakeReceiveOperationHandler,
  handlers.SingleReadReceiveOperationHandler,
  handlers.MultiReadReceiveOperationHandler,
  handlers.ExclusiveReadReceiveOperationHandler,
  handlers.MultiExclusiveReadReceiveOperationHandler,
].map(handler);

export const pollingContainer = containerBuiltIn({
  classNames: ['org.openspaces.events.polling.SimplePollingEventListenerContainer'],
  defaultName: 'polling-container',
  type: PollingContainer,
  options: POLLING_OPTIONS,
  children: {
    listener: 'listener',
    'receive-operation-handler': 'receiveOperationHandler',
    'trigger-operation-handler': 'triggerOperationHandler',
  },
  aliases: { eventListener: 'listener' },
  unimplemented: {
    ...THREAD_TUNING,
    triggerOperationHandler: unsupported(
      'Use a dynamic template, or use-fifo-grouping to keep related entries in order.',
    ),
  },
  create: (options: PollingContainerOptions) => new PollingContainer(withListener(options)),
});
