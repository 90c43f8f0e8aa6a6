import { option } from '../common/declaration.js';
import type { RecordedChange } from '../connectors/tables.js';
import type { IntroduceTypeData, OperationsBatchData, TransactionData } from './java/sync-data.js';

/** One committed write, update or take. */
export type DataChange = RecordedChange;

export interface SynchronizationContext {
  /** Aborts when the batch has been given up. */
  readonly signal: AbortSignal;
}

/**
 * Stores a space's changes. They come in order for each id and at least once, so a repeat must be harmless. Each batch
 * goes to the first of `synchronize`, `onOperationsBatchSynchronization` and `onTransactionSynchronization` that the
 * endpoint has. Any object with one of them will do: only ported code needs to extend this class.
 */
export abstract class SpaceSynchronizationEndpoint {
  /** Where the changes go, for messages. It must hold no password. */
  declare readonly location?: string;
  /** The types that it stores. By default, all that are not transient. */
  declare readonly typeNames?: readonly string[];
  /** Throws what an archive handler would. */
  synchronize?(changes: readonly DataChange[], context: SynchronizationContext): Promise<void> | void;

  // These do nothing, and are there for calls of `super`.
  onOperationsBatchSynchronization?(_batch: OperationsBatchData, _context?: SynchronizationContext): unknown {
    return undefined;
  }
  afterOperationsBatchSynchronization?(_batch: OperationsBatchData, _context?: SynchronizationContext): unknown {
    return undefined;
  }
  onTransactionSynchronization?(_batch: TransactionData, _context?: SynchronizationContext): unknown {
    return undefined;
  }
  afterTransactionSynchronization?(_batch: TransactionData, _context?: SynchronizationContext): unknown {
    return undefined;
  }
  /** Comes before the first change of each type that this object is given. */
  onIntroduceType?(_data: IntroduceTypeData): unknown {
    return undefined;
  }
}

export const SYNC_ENDPOINT = option
  .implementing<SpaceSynchronizationEndpoint>('a synchronization endpoint', 'synchronize')
  .orWith('onOperationsBatchSynchronization', 'onTransactionSynchronization');
