export type { Aggregated, Aggregation, Aggregations } from './aggregate.js';
export type { ChangeOptions, ReadOptions, TakeOptions, WriteOptions, WriteResult } from './call-options.js';
export { ChangeSet } from './change-set.js';
export { DistributedJiniTxManagerConfigurer, EmbeddedSpaceConfigurer, GigaSpaceConfigurer } from './configurers.js';
export { EmbeddedSpace, type EmbeddedSpaceOptions } from './embedded-space.js';
export type { EntryId, EntryMetadata } from './entry-metadata.js';
export {
  EntryAlreadyInSpaceError,
  EntryLockedError,
  EntryNotInSpaceError,
  GridUnavailableError,
  InvalidEntryError,
  OptimisticLockError,
  SpaceFullError,
  StorageError,
  TransactionConflictError,
  TransactionError,
  TransactionTimeoutError,
  UniqueConstraintError,
  WriteMultipleError,
} from './errors.js';
export { GigaSpace, type GigaSpaceOptions } from './giga-space.js';
export { Reference, ReferenceList } from './graph/reference.js';
export type { ParkedEntry } from './inbox.js';
export type { LedgerLine } from './ledger.js';
export { SpaceDocument } from './space-document.js';
export { SpaceProxy, type SpaceProxyOptions } from './space-proxy.js';
export { type ExecuteOptions, TaskGigaSpace, type TaskResult } from './space-task.js';
export type { Space, SpaceMode } from './space.js';
export type { Isolation, QueryPlan, WriteMode } from './store.js';
export type { EntryOf, Template } from './template.js';
export type { Transaction } from './transaction.js';
export { TransactionManager, type TransactionOptions } from './transaction-manager.js';
export {
  SpaceClass,
  SpaceFifoGroupingProperty,
  SpaceId,
  SpaceIndex,
  SpaceRouting,
  SpaceVersion,
} from './types/decorators.js';
export type { SpaceTypeOptions } from './types/type-options.js';
