export type { ContainerState, ContainerStats } from './containers/container.js';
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
  type NotifyContainerOptions,
  type NotifyFlags,
  type NotifyStats,
} from './containers/notify-container.js';
export { PollingContainer, type PollingContainerOptions } from './containers/polling-container.js';
export type { DynamicEventTemplateProvider } from './containers/templates.js';
