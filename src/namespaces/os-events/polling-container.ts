import { option, readOptions } from '../../common/declaration.js';
import {
  POLLING_OPTIONS,
  PollingContainer,
  type PollingContainerOptions,
} from '../../events/containers/polling-container.js';
import type { ReceiveMode } from '../../events/loop/space-feed.js';
import { unsupported, builtIn, type BuiltIn, ignored } from '../built-in.js';
import { containerBuiltIn, THREAD_TUNING } from './container.js';
import { withListener } from './listener.js';

/** Some options of a polling container, under the name of a Java class. */
export class ReceiveOperationHandler {
  constructor(readonly options: Pick<PollingContainerOptions, 'receive' | 'batchSize' | 'useFifoGrouping'>) {}
}

const RECEIVE_HANDLER = option.instance(ReceiveOperationHandler, 'one of the built-in receive operation handlers');

const WOKEN = ignored('a write wakes the container at once');

function handler(prefix: string, receive: ReceiveMode): BuiltIn {
  const isMulti = prefix.startsWith('Multi');
  const options = {
    ...(isMulti && { maxEntries: option.integer({ min: 1 }).default(50) }),
    useFifoGrouping: option.flag(),
  };
  return builtIn({
    classNames: [`org.openspaces.events.polling.receive.${prefix}ReceiveOperationHandler`],
    type: ReceiveOperationHandler,
    options,
    unimplemented: {
      nonBlocking: WOKEN,
      nonBlockingFactor: WOKEN,
      useMemoryOnlySearch: ignored('every entry is in memory'),
    },
    create(given: object) {
      const { maxEntries, useFifoGrouping } = readOptions(options, given);
      return new ReceiveOperationHandler({ receive, batchSize: maxEntries ?? 1, useFifoGrouping });
    },
  });
}

export const receiveHandlers = [
  handler('SingleTake', 'take'),
  handler('MultiTake', 'take'),
  handler('SingleRead', 'read'),
  handler('MultiRead', 'read'),
  handler('ExclusiveRead', 'exclusive-read'),
  handler('MultiExclusiveRead', 'exclusive-read'),
];

export const pollingContainer = containerBuiltIn({
  classNames: ['org.openspaces.events.polling.SimplePollingEventListenerContainer'],
  defaultName: 'polling-container',
  type: PollingContainer,
  options: { ...POLLING_OPTIONS, receiveOperationHandler: RECEIVE_HANDLER },
  children: { listener: 'listener', 'receive-operation-handler': 'receiveOperationHandler' },
  aliases: { eventListener: 'listener' },
  unimplemented: { ...THREAD_TUNING, triggerOperationHandler: unsupported() },
  create: ({
    receiveOperationHandler,
    ...options
  }: PollingContainerOptions & { receiveOperationHandler?: ReceiveOperationHandler }) =>
    new PollingContainer({ ...receiveOperationHandler?.options, ...withListener(options) }),
});
