import {
  type AnyClassDecorator,
  type Class,
  ClassMarks,
  MemberMarks,
  type OptionalMemberDecorator,
} from '../common/decorators.js';
import type { RemoteResultReducer, RemoteRoutingHandler } from './invocation.js';

export interface RemotingServiceOptions {
  /** The id of the exporter. By default the unit's only one, or else `serviceExporter`. */
  readonly exporter?: string;
}

export interface EventDrivenProxyOptions {
  /** The id of the GigaSpace bean. It may be left out when the unit has only one. */
  readonly gigaSpace?: string;
  /** The service's class, or the name of its interface. By default, the member's declared type. */
  readonly interface?: Class | string;
  /** How many milliseconds a call waits for its answer. */
  readonly timeout?: number;
  /** A routing handler, or the id of its bean. */
  readonly remoteRoutingHandler?: RemoteRoutingHandler | string;
  /** The class of a routing handler, which is made without arguments. */
  readonly remoteRoutingHandlerType?: new () => RemoteRoutingHandler;
}

export interface ExecutorProxyOptions extends EventDrivenProxyOptions {
  /** Runs each call on every partition. */
  readonly broadcast?: boolean;
  /** If false, a broadcast without a reducer gives an array of all results. */
  readonly returnFirstResult?: boolean;
  /** A reducer, or the id of its bean. */
  readonly remoteResultReducer?: RemoteResultReducer | string;
  /** The class of a reducer, which is made without arguments. */
  readonly remoteResultReducerType?: new () => RemoteResultReducer;
}

export const remotingServices = new ClassMarks<RemotingServiceOptions>();
export const executorProxies = new MemberMarks<ExecutorProxyOptions | Class>();
export const eventDrivenProxies = new MemberMarks<EventDrivenProxyOptions | Class>();

/** Exports the public methods of each bean of the class. A scan finds the class. */
export const RemotingService: AnyClassDecorator & ((options?: RemotingServiceOptions) => AnyClassDecorator) =
  remotingServices.optionalDecorator({});

/** Fills a field, or calls a method, with an executor proxy. It takes options, or the service's class. */
export const ExecutorProxy: OptionalMemberDecorator<ExecutorProxyOptions | Class> = executorProxies.optionalDecorator(
  {},
);

/** Fills a field, or calls a method, with an event-driven proxy. It takes options, or the service's class. */
export const EventDrivenProxy: OptionalMemberDecorator<EventDrivenProxyOptions | Class> =
  eventDrivenProxies.optionalDecorator({});
