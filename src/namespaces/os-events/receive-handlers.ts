import { wholeNumber } from '../../common/options.js';
import type { PollingContainerOptions } from '../../events/containers/polling-container.js';
import type { ReceiveMode } from '../../events/loop/space-feed.js';
import { kindOf } from '../../kernel/kinds.js';
import { builtIn, type BuiltIn } from '../built-in.js';
import { FLAG, ignored, NUMBER } from '../option-specs.js';

/** Some options of a polling container, under the name of a Java class. */
export class ReceiveOperationHandler {
  constructor(readonly options: Pick<PollingContainerOptions, 'receive' | 'batchSize' | 'useFifoGrouping'>) {}
}

export const RECEIVE_HANDLER = kindOf(ReceiveOperationHandler, 'one of the built-in receive operation handlers');

const WOKEN = ignored('a write wakes the container at once');

function handler(prefix: string, receive: ReceiveMode): BuiltIn {
  const isMulti = prefix.startsWith('Multi');
  const create = ({ maxEntries = 50, useFifoGrouping }: { maxEntries?: number; useFifoGrouping?: boolean }) =>
    new ReceiveOperationHandler({
      receive,
      batchSize: isMulti ? wholeNumber('maxEntries', maxEntries, 1) : 1,
      useFifoGrouping,
    });
  return builtIn({
    classNames: [`org.openspaces.events.polling.receive.${prefix}ReceiveOperationHandler`],
    type: ReceiveOperationHandler,
    options: {
      ...(isMulti && { maxEntries: NUMBER }),
      useFifoGrouping: FLAG,
      nonBlocking: WOKEN,
      nonBlockingFactor: WOKEN,
      useMemoryOnlySearch: ignored('every entry is in memory'),
    },
    check: (options) => void create(options.constants()),
    create,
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
