import { type OptionsOf, subset } from '../../common/declaration.js';
import type { CONTAINER_OPTIONS } from '../../events/containers/container-options.js';
import { exceptionHandlerOf } from '../../events/containers/exception-handler.js';
import { LISTENER_OPTIONS, eventMethods, isTransactional } from '../../events/containers/listener.js';
import { membersOf, isCallable } from '../../kernel/classes/members.js';
import type { BeanDefinition } from '../../kernel/definition.js';
import { optionsOf, type BuiltInOptions } from '../built-in-options.js';
import { builtIn } from '../built-in.js';
import { beanIn } from '../static-values.js';

type ListenerOptions = OptionsOf<typeof LISTENER_OPTIONS>;

/** A listener with some of its container's options. */
export class ListenerAdapter {
  constructor(readonly options: ListenerOptions) {}
}

/** Adds what the listener brings: the options of its adapter, and its `@ExceptionHandler`. It runs in a transaction only if asked to. */
export function withListener<Options extends ListenerOptions & OptionsOf<typeof CONTAINER_OPTIONS>>(
  options: Options,
): Options {
  const adapted = options.listener instanceof ListenerAdapter ? { ...options, ...options.listener.options } : options;
  return {
    ...adapted,
    transactional: isTransactional(options),
    exceptionHandler: options.exceptionHandler ?? exceptionHandlerOf(adapted.listener),
  };
}

export const listenerAdapter = builtIn({
  classNames: [
    'org.openspaces.events.adapter.AnnotationEventListenerAdapter',
    'org.openspaces.events.adapter.MethodEventListenerAdapter',
  ],
  type: ListenerAdapter,
  options: subset(LISTENER_OPTIONS, 'listener', 'methodName', 'writeLease', 'updateOrWrite', 'updateTimeout'),
  children: { delegate: 'listener' },
  aliases: { delegate: 'listener' },
});

/** The options that name the listener: the adapter's, if there is one. */
function holderOf(container: BuiltInOptions): BuiltInOptions {
  const bean = beanIn(container, 'listener');
  return (bean?.type === ListenerAdapter ? optionsOf(bean) : undefined) ?? container;
}

/** The bean whose method receives a container's events. */
export function listenerOf(container: BuiltInOptions): BeanDefinition | undefined {
  return beanIn(holderOf(container), 'listener');
}

/** Checks that the listener has its method. Runs when all beans are defined. */
export function checkListener(container: BuiltInOptions): void {
  const { diagnostics } = container.context;
  const holder = holderOf(container);
  const type = listenerOf(container)?.type;
  if (!type) return;
  // What a class does not declare may still be there.
  const mayHave = (name: string): boolean => isCallable(type, name) || !membersOf(type).complete;
  const { methodName } = holder.constants();
  const { location } = holder.given('methodName') ?? holder.given('listener') ?? holder;
  const marked = eventMethods.of(type).length;
  if (typeof methodName === 'string') {
    if (!mayHave(methodName)) container.context.noSuchMethod(location, type, methodName);
  } else if (marked > 1) {
    diagnostics.error(location, `${type.name} has more than one @SpaceDataEvent method`, 'Keep one.');
  } else if (marked === 0 && !mayHave('onEvent')) {
    const suggestion = 'Mark a method @SpaceDataEvent, or name it onEvent.';
    diagnostics.error(location, `${type.name} has no method that receives events`, suggestion);
  }
}
