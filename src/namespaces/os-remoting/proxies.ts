import type { Class } from '../../common/decorators.js';
import { OptionError } from '../../common/options.js';
import type { BeanDefinition } from '../../kernel/definition.js';
import { constant } from '../../kernel/values.js';
import {
  checkBroadcast,
  EXECUTOR_PROXY_OPTIONS,
  type ProxyKind,
  type ProxyOptions,
  REMOTE_PROXY_OPTIONS,
  RemotingClient,
} from '../../remoting/client.js';
import type { OwnClasses } from '../../remoting/own-classes.js';
import { clientOf, createProxy } from '../../remoting/proxy.js';
import { type BuiltInOptions, optionsOf } from '../built-in-options.js';
import { builtIn, type BuiltIn, ignored, unsupported } from '../built-in.js';
import { findContract, learnValueClasses, ownClassesOf } from './contract.js';

export const NO_ASPECTS = unsupported('Wrap the proxy, or the service, in a bean of your own.');
export const ALWAYS_FIFO = ignored('calls are always taken in the order in which they were made', 'true', 'false');
const NO_META_ARGUMENTS = unsupported('Pass those values as ordinary arguments.');
const NO_ONE_WAY = unsupported('Every call returns a promise. Give it a catch() instead of awaiting it.', 'false');

/** Stands for the class of a proxy until that is known. */
class RemoteProxy {}

/** Is filled in once all elements have been read. */
interface Contract {
  found?: Class | string | undefined;
  readonly ownClasses: OwnClasses;
}

function proxyBuiltIn(kind: ProxyKind, description: Pick<BuiltIn, 'classNames' | 'options' | 'unimplemented'>) {
  return builtIn({
    ...description,
    type: RemoteProxy,
    aliases: { interface: 'serviceInterface' },
    autowired: ['gigaSpace'],
    unimplemented: {
      remoteInvocationAspect: NO_ASPECTS,
      metaArgumentsHandler: NO_META_ARGUMENTS,
      asyncMethodPrefix: unsupported('Call the method by its own name: every call returns a promise.', 'async'),
      ...description.unimplemented,
    },
    children: {
      'routing-handler': 'remoteRoutingHandler',
      'result-reducer': 'remoteResultReducer',
      aspect: 'remoteInvocationAspect',
      'meta-arguments-handler': 'metaArgumentsHandler',
    },
    check: checkProxy,
    create: ({ contract, ...options }: ProxyOptions & { contract: Contract }) =>
      createProxy(new RemotingClient(kind, { ...options, serviceInterface: contract.found! }, contract.ownClasses)),
    lifecycle: {
      destroy: (proxy) => clientOf(proxy)?.close(),
      idle: async (proxy) => clientOf(proxy)?.idle(),
      activity: (proxy) => clientOf(proxy)?.activity ?? 0,
    },
  });
}

export const executorProxy = proxyBuiltIn('executor', {
  classNames: ['org.openspaces.remoting.ExecutorSpaceRemotingProxyFactoryBean'],
  options: EXECUTOR_PROXY_OPTIONS,
});

export const eventDrivenProxy = proxyBuiltIn('event-driven', {
  classNames: ['org.openspaces.remoting.EventDrivenSpaceRemotingProxyFactoryBean'],
  options: REMOTE_PROXY_OPTIONS,
  unimplemented: { fifo: ALWAYS_FIFO, voidOneWay: NO_ONE_WAY, globalOneWay: NO_ONE_WAY },
});

/** Gives a decorator's proxy the class or the name that its member declares, which needs no look-up. */
export function setContract(options: BuiltInOptions, found: Class | string): void {
  options.set('serviceInterface', constant(found, options.location));
  options.set(
    'contract',
    constant({ found, ownClasses: ownClassesOf(options.context) } satisfies Contract, options.location),
  );
}

export function definitionOf(options: BuiltInOptions): BeanDefinition | undefined {
  return [...options.context.registry.withInnerBeans()].find((definition) => optionsOf(definition) === options);
}

function checkProxy(options: BuiltInOptions): void {
  const { context, location } = options;
  checkBroadcast(options.known('broadcast') === true, options.given('remoteResultReducer') !== undefined);
  if (options.given('contract')) return;
  const name = options.known('serviceInterface');
  if (typeof name !== 'string') throw new OptionError('serviceInterface', 'must be the name of a class');
  const contract: Contract = { ownClasses: ownClassesOf(context) };
  options.set('contract', constant(contract, location));
  context.afterDefinitions(async () => {
    contract.found = await findContract(name.trim(), options.given('serviceInterface')!.location, context);
    if (typeof contract.found === 'function') await learnValueClasses(contract.found, context);
  });
  // Late enough that the decorators of the service's class do not act on the proxy, and in time for injection by type.
  context.beforeLinking(() => {
    const proxy = definitionOf(options);
    const { found } = contract;
    if (proxy) proxy.type = typeof found === 'string' ? { [found]: class {} }[found] : found;
  });
}
