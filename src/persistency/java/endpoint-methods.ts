import { getOrAdd } from '../../common/collections.js';
import { EntryRejectedError } from '../../common/faults.js';
import type { Logger } from '../../common/logger.js';
import type { ChangeBatch } from '../change-batch.js';
import type { SpaceSynchronizationEndpoint } from '../sync-endpoint.js';
import { DataSyncOperation, descriptorOf, type OperationsBatchData, type TransactionData } from './sync-data.js';

const introduced = new WeakMap<SpaceSynchronizationEndpoint, Set<string>>();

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
    if (endpoint.onOperationsBatchSynchronization) {
      await endpoint.onOperationsBatchSynchronization(data, { signal });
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

/** Names the methods that GigaSpaces would call, and that are not called here. */
export function warnOfUnusedMethods(endpoint: SpaceSynchronizationEndpoint, logger: Logger): void {
  const has = (method: string) => typeof Reflect.get(endpoint, method) === 'function';
  const receivers = ['synchronize', 'onOperationsBatchSynchronization', 'onTransactionSynchronization'];
  const [used, ...unused] = receivers.filter(has);
  const { name } = endpoint.constructor ?? Object;
  for (const method of unused) {
    logger.warn({}, `${method}() of ${name} is never called: ${used}() gets every change, those of transactions too.`);
  }
  if (has('onAddIndex'))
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
