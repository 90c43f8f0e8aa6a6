import { getOrAdd } from '../common/collections.js';
import type { RemotingClient } from './client.js';
import { remotingServices } from './decorators.js';
import { isReserved } from './services.js';

/** A service as its callers see it: its public methods, each of which returns a promise. */
export type Remote<Service> = {
  readonly [
    Name in keyof Service as Service[Name] extends (...args: never[]) => unknown
      ? Exclude<Name, symbol | `_${string}`>
      : never
  ]: Service[Name] extends (...args: infer Args) => infer Result ? (...args: Args) => Promise<Awaited<Result>> : never;
};

const clients = new WeakMap<object, RemotingClient>();

/**
 * The methods of an interface, and abstract ones, leave no trace at run time. So any name that is not reserved is
 * taken for a method, unless the class is the service's own.
 */
export function createProxy(client: RemotingClient): object {
  const { type, lookupName } = client;
  const isComplete = type !== undefined && remotingServices.own(type) !== undefined;
  const methods = new Map<string, (...args: unknown[]) => Promise<unknown>>();
  const proxy = new Proxy(
    { [Symbol.toStringTag]: `Remote<${lookupName}>` },
    {
      get(target, name): unknown {
        if (typeof name === 'symbol' || name in target || isReserved(name)) return Reflect.get(target, name);
        if (isComplete && !(name in type.prototype)) return undefined;
        return getOrAdd(
          methods,
          name,
          () =>
            (...args) =>
              client.invoke(name, args),
        );
      },
    },
  );
  clients.set(proxy, client);
  return proxy;
}

export function clientOf(proxy: object): RemotingClient | undefined {
  return clients.get(proxy);
}
