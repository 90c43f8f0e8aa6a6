export { EventDrivenRemotingProxyConfigurer, ExecutorRemotingProxyConfigurer } from './configurers.js';
export { EventDrivenProxy, ExecutorProxy, RemotingService } from './decorators.js';
export type { EventDrivenProxyOptions, ExecutorProxyOptions, RemotingServiceOptions } from './decorators.js';
export { RemoteAccessError, RemoteLookupError, RemoteTimeoutError } from './errors.js';
export type {
  RemoteResultReducer,
  RemoteRoutingHandler,
  SpaceRemotingInvocation,
  SpaceRemotingResult,
} from './invocation.js';
export type { Remote } from './proxy.js';
export { Routing } from './routing.js';
