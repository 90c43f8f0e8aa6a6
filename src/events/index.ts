export type { ContainerState, ContainerStats } from './container.js';
export {
  DynamicEventTemplate,
  EventTemplate,
  ExceptionHandler,
  Notify,
  Polling,
  SpaceDataEvent,
  TransactionalEvent,
  type NotifyOptions,
  type PollingOptions,
  type TransactionalEventOptions,
} from './decorators.js';
export type { EventExceptionHandler } from './exception-handler.js';
export { EntryRejectedError, SetupError, UnavailableError, type Rejection } from './faults.js';
export { SimpleNotifyContainerConfigurer, SimplePollingContainerConfigurer } from './listener-configurers.js';
export type { EventSource, NotificationKind, SpaceDataEventListener } from './listener.js';
export {
  NotifyContainer,
  type NotifyContainerOptions,
  type NotifyFlags,
  type NotifyStats,
} from './notify-container.js';
export { PollingContainer, type PollingContainerOptions } from './polling-container.js';
export type { DynamicEventTemplateProvider } from './templates.js';
