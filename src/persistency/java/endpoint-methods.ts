import { getOrAdd } from '../../common/collections.js';
import { EntryRejectedError } from '../../common/faults.js';
import type { Logger } from '../../common/logger.js';
import { OptionError } from '../../common/options.js';
import type { ChangeBatch } from '../change-batch.js';
import { SpaceSynchronizationEndpoint } from '../sync-endpoint.js';
import { DataSyncOperation, descriptorOf, type OperationsBatchData, type TransactionData } from './sync-data.js';

const introduced = new WeakMap<SpaceSynchronizationEndpoint, Set<string>>();
const RECEIVERS = ['synchronize', 'onOperationsBatchSynchronization', 'onTransactionSynchronization'];

/** The empty methods of the base class do not count. */
function has(endpoint: SpaceSynchronizationEndpoint, name: string): boolean {
  const method: unknown = Reflect.get(endpoint, name);
  return typeof method === 'function' && method !== Reflect.get(SpaceSynchronizationEndpoint.prototype, name);
}

/** Hands a batch to whichever method the endpoint has for it. */
export async function deliver(
  endpoint: SpaceSynchronizationEndpoint,
  batch: ChangeBatch,
  signal: AbortSignal,
): Promise<void> {
  const known = getOrAdd(introduced, endpoint, () => new Set<string>());
  for (const type of batch.types) {
    if (!endpoint.onIntroduceType || known.has(type.typeName)) continue;
    await endpoint.onIntroduceType({ getTypeDescriptor: () => descriptorOf(type) });
    known.add(type.typeName);
  }
  if (endpoint.synchronize) return endpoint.synchronize(batch.changes, { signal });
  const data = dataOf(batch);
  try {
    if (has(endpoint, 'onOperationsBatchSynchronization')) {
      await endpoint.onOperationsBatchSynchronization!(data, { signal });
      await endpoint.afterOperationsBatchSynchronization?.(data, { signal });
    } else {
      await endpoint.onTransactionSynchronization!(data, { signal });
      await endpoint.afterTransactionSynchronization?.(data, { signal });
    }
  } catch (cause) {
    if (!(cause instanceof EntryRejectedError) || !cause.rejections) throw cause;
    const changeOf = (entry: object) => (entry instanceof DataSyncOperation ? entry.change : entry);
    const rejections = cause.rejections.map(({ entry, error }) => ({ entry: changeOf(entry), error }));
    throw new EntryRejectedError(cause.message, { cause, rejections });
  }
}

/** Refuses an endpoint that would store nothing, and names the methods that only GigaSpaces would call. */
export function checkEndpoint(endpoint: SpaceSynchronizationEndpoint, logger: Logger): void {
  const [used, ...unused] = RECEIVERS.filter((method) => has(endpoint, method));
  if (!used) throw new OptionError('syncEndpoint', `must have one of the methods ${RECEIVERS.join(', ')}`);
  const { name } = endpoint.constructor ?? Object;
  for (const method of unused) {
    logger.warn({}, `${method}() of ${name} is never called: ${used}() gets every change, those of transactions too.`);
  }
  if (has(endpoint, 'onAddIndex'))
    logger.warn({}, `onAddIndex() of ${name} is never called: create the indexes in the database.`);
}

function dataOf({ spaceName, types, changes }: ChangeBatch): OperationsBatchData & TransactionData {
  const byName = new Map(types.map((type) => [type.typeName, type]));
  const operations = changes.map((change) => new DataSyncOperation(change, byName.get(change.typeName)!));
  return {
    getBatchDataItems: () => operations,
    getTransactionParticipantDataItems: () => operations,
    getSourceDetails: () => ({ getName: () => spaceName }),
    isConsolidated: () => false,
  };
}
