import { didYouMean } from '../../common/near-miss.js';
import { eventMethods } from '../../events/containers/listener.js';
import { hasMethod, membersOf, methodNames } from '../../kernel/classes/members.js';
import type { BeanDefinition } from '../../kernel/definition.js';
import { optionsOf, type BuiltInOptions } from '../built-in-options.js';
import { beanIn } from '../static-values.js';
import { ListenerAdapter } from './listener.js';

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
  // A field may hold a function, and what a class does not declare may still be there.
  const mayHave = (name: string): boolean =>
    hasMethod(type, name) || membersOf(type).fields.has(name) || !membersOf(type).complete;
  const { methodName } = holder.constants();
  const { location } = holder.given('methodName') ?? holder.given('listener') ?? holder;
  const marked = eventMethods.of(type).length;
  if (typeof methodName === 'string') {
    if (mayHave(methodName)) return;
    diagnostics.error(
      location,
      `${type.name} has no method ${methodName}()`,
      didYouMean(methodName, methodNames(type)),
    );
  } else if (marked > 1) {
    diagnostics.error(location, `${type.name} has more than one @SpaceDataEvent method`, 'Keep one.');
  } else if (marked === 0 && !mayHave('onEvent')) {
    const suggestion = 'Mark a method @SpaceDataEvent, or name it onEvent.';
    diagnostics.error(location, `${type.name} has no method that receives events`, suggestion);
  }
}
