import { option, type OptionsOf } from '../../common/declaration.js';
import { ClassMarks, MemberMarks } from '../../common/decorators.js';
import { exceptionHandlers } from './exception-handler.js';
import { eventMethods } from './listener.js';
import type { NotifyContainerOptions, NotifyFlags } from './notify-container.js';
import type { PollingContainerOptions } from './polling-container.js';
import { dynamicTemplates, staticTemplates } from './templates.js';

/** Options that the decorated class, its other decorators or the unit supply. */
type Supplied =
  | 'gigaSpace'
  | 'listener'
  | 'methodName'
  | 'template'
  | 'dynamicTemplate'
  | 'exceptionHandler'
  | 'transactionManager'
  | 'txTimeout'
  | 'receiveOperationHandler'
  | 'logger';

/** A container's options as a decorator takes them. */
export type Decorated<Options> = Omit<Options, Supplied> & {
  /** The id of the GigaSpace bean. It may be left out when the unit has only one. */
  gigaSpace?: string;
};

export type PollingOptions = Decorated<PollingContainerOptions>;
export type NotifyOptions = Decorated<NotifyContainerOptions>;

export const TRANSACTIONAL_EVENT_OPTIONS = {
  /** The id of the transaction manager bean. It may be left out when the unit has at most one. */
  transactionManager: option.text(),
  /** How many seconds a batch may take. */
  timeout: option.seconds(),
};

export interface TransactionalEventOptions extends OptionsOf<typeof TRANSACTIONAL_EVENT_OPTIONS> {}

export interface NotifyBatchOptions {
  /** The most events in one transaction. */
  size: number;
  /** How many milliseconds a batch that is not full waits for more events. */
  time: number;
  passArrayAsIs?: boolean;
  /** It has no effect. */
  pendingThreshold?: number;
}

export const eventDrivenClasses = new ClassMarks<object>();
export const notifyTypes = new ClassMarks<NotifyFlags>();
export const notifyBatches = new ClassMarks<NotifyBatchOptions>();
export const receiveHandlerMembers = new MemberMarks<undefined>();
export const pollingClasses = new ClassMarks<PollingOptions>();
export const notifyClasses = new ClassMarks<NotifyOptions>();
export const transactionalClasses = new ClassMarks<TransactionalEventOptions>();

/** Makes a bean the listener of a polling container. */
export const Polling = pollingClasses.optionalDecorator({});

/** Makes a bean the listener of a notify container. */
export const Notify = notifyClasses.optionalDecorator({});

/** Has a scan make a bean of the class. */
export const EventDriven = eventDrivenClasses.optionalDecorator({});

/** Says which changes the class's notify container hears of. */
export const NotifyType = (flags: NotifyFlags) => notifyTypes.decorator(flags);

/** Has the class's notify container deliver in batches. */
export const NotifyBatch = (options: NotifyBatchOptions) => notifyBatches.decorator(options);

/** Marks the method that gives the receive operation handler of the class's polling container. */
export const ReceiveHandler = receiveHandlerMembers.optionalDecorator(undefined);

/** Runs the class's listener in its container's transaction, and sets the manager and timeout of that. */
export const TransactionalEvent = transactionalClasses.optionalDecorator({});

/** Marks the method that gives the template. It is called at each start. */
export const EventTemplate = staticTemplates.optionalDecorator(undefined);

/** Marks the method that gives the template for each batch. */
export const DynamicEventTemplate = dynamicTemplates.optionalDecorator(undefined);

/** Marks the method that receives events. */
export const SpaceDataEvent = eventMethods.optionalDecorator(undefined);

/** Marks a method that handles errors as `onException` does or, if it has no parameters, returns such a handler. */
export const ExceptionHandler = exceptionHandlers.optionalDecorator(undefined);
