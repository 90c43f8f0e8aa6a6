export type { EntryId } from '../query/ids.js';
export type { Aggregation, Aggregations } from './api/aggregate.js';
export type { ChangeOptions, ReadOptions, TakeOptions, WriteOptions, WriteResult } from './api/call-options.js';
export { ChangeSet } from './api/change-set.js';
export { DistributedJiniTxManagerConfigurer, GigaSpaceConfigurer } from './api/configurers.js';
export { EmbeddedSpaceConfigurer, SpaceProxyConfigurer, UrlSpaceConfigurer } from './api/space-configurers.js';
export { EmbeddedSpace, type EmbeddedSpaceOptions } from './api/embedded-space.js';
export type { EntryMetadata } from './entries/entry-metadata.js';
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
export type { ForwardedWrite, Forwarding } from './api/forwarding.js';
export { GigaSpace, type GigaSpaceOptions } from './api/giga-space.js';
export { Reference, ReferenceList } from './entries/graph/reference.js';
export type { ParkedEntry } from './api/space-consumer.js';
export type { LedgerLine } from './stores/ledger.js';
export { documentType, SpaceDocument } from './entries/space-document.js';
export { SpaceProxy, type SpaceProxyOptions } from './api/space-proxy.js';
export { type ExecuteOptions, TaskGigaSpace, type TaskResult } from './api/space-task.js';
export type { Space, SpaceMode } from './api/space.js';
export type { Isolation, QueryPlan, WriteMode } from './stores/store.js';
export type { Aggregated, EntryOf } from './api/entry-types.js';
export type { Template } from './api/template.js';
export type { Transaction } from './transactions/transaction.js';
export { TransactionManager, type TransactionOptions } from './transactions/transaction-manager.js';
export {
  SpaceClass,
  SpaceFifoGroupingProperty,
  SpaceId,
  SpaceIndex,
  SpaceRouting,
  SpaceVersion,
} from './entries/types/decorators.js';
export { SpaceExclude, SpaceProperty } from './entries/types/property-rules.js';
export { type SpaceTypeDescriptor, SpaceTypeDescriptorBuilder } from './entries/types/type-descriptor.js';
export { FifoSupport, SpaceIndexType, type SpaceTypeOptions } from './entries/types/type-options.js';
export { IdQuery, IdsQuery } from './api/id-query.js';
export {
  ChangeModifiers,
  ClearModifiers,
  CountModifiers,
  Lease,
  ReadModifiers,
  TakeModifiers,
  WriteModifiers,
} from './api/modifiers.js';
export type { GigaSpaceTypeManager } from './api/type-manager.js';
