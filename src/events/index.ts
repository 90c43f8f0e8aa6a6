export type { ContainerState, ContainerStats } from './containers/container.js';
export {
  DynamicEventTemplate,
  EventDriven,
  EventTemplate,
  ExceptionHandler,
  Notify,
  NotifyBatch,
  NotifyType,
  Polling,
  ReceiveHandler,
  SpaceDataEvent,
  TransactionalEvent,
  type NotifyBatchOptions,
  type NotifyOptions,
  type PollingOptions,
  type TransactionalEventOptions,
} from './containers/decorators.js';
export type { EventExceptionHandler } from './containers/exception-handler.js';
export { EntryRejectedError, SetupError, UnavailableError, type Rejection } from '../common/faults.js';
export {
  SimpleNotifyContainerConfigurer,
  SimplePollingContainerConfigurer,
} from './containers/listener-configurers.js';
export type { EventSource, NotificationKind, SpaceDataEventListener } from './containers/listener.js';
export {
  NotifyContainer,
  NotifyContainer as SimpleNotifyEventListenerContainer,
  type NotifyContainerOptions,
  type NotifyFlags,
  type NotifyStats,
} from './containers/notify-container.js';
export {
  PollingContainer,
  PollingContainer as SimplePollingEventListenerContainer,
  type PollingContainerOptions,
} from './containers/polling-container.js';
export type { DynamicEventTemplateProvider, EventTemplateProvider } from './containers/templates.js';
export {
  ExclusiveReadReceiveOperationHandler,
  MultiExclusiveReadReceiveOperationHandler,
  MultiReadReceiveOperationHandler,
  MultiTakeReceiveOperationHandler,
  type ReceiveOperationHandler,
  SingleReadReceiveOperationHandler,
  SingleTakeReceiveOperationHandler,
} from './containers/receive-handlers.js';
