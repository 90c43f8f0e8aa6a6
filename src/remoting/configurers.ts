import { Configurer } from '../common/configurer.js';
import type { Class } from '../common/decorators.js';
import type { GigaSpace } from '../space/api/giga-space.js';
import { type ProxyKind, type ProxyOptions, RemotingClient } from './client.js';
import type { RemoteResultReducer, RemoteRoutingHandler } from './invocation.js';
import { createProxy, type Remote } from './proxy.js';

abstract class ProxyConfigurer<Service extends object> extends Configurer<ProxyOptions, Remote<Service>> {
  /** @internal */
  protected abstract readonly kind: ProxyKind;

  /** `service` is the service's class, one that it extends, or the name of an interface that it implements. */
  constructor(gigaSpace: GigaSpace, service: Class<Service> | string) {
    super();
    this.set('gigaSpace', gigaSpace).set('serviceInterface', service);
  }

  /** How many milliseconds a call waits for its answer. */
  timeout(milliseconds: number): this {
    return this.set('timeout', milliseconds);
  }

  remoteRoutingHandler(handler: RemoteRoutingHandler): this {
    return this.set('remoteRoutingHandler', handler);
  }

  proxy(): Remote<Service> {
    return (this.product ??= createProxy(
      new RemotingClient(this.kind, this.options as ProxyOptions),
    ) as Remote<Service>);
  }
}

/** Makes a proxy whose calls run on the primary of a partition. */
export class ExecutorRemotingProxyConfigurer<Service extends object> extends ProxyConfigurer<Service> {
  /** @internal */
  protected readonly kind = 'executor';

  /** Runs each call on every partition. A reducer makes one result of theirs. */
  broadcast(reducer: RemoteResultReducer | boolean = true): this {
    if (typeof reducer === 'boolean') return this.set('broadcast', reducer);
    return this.set('broadcast', true).set('remoteResultReducer', reducer);
  }

  /** If false, a broadcast without a reducer gives an array of all results. */
  returnFirstResult(value = true): this {
    return this.set('returnFirstResult', value);
  }
}

/** Makes a proxy whose calls a polling container hands to the service. */
export class EventDrivenRemotingProxyConfigurer<Service extends object> extends ProxyConfigurer<Service> {
  /** @internal */
  protected readonly kind = 'event-driven';
}
