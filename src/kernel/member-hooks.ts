import { SpaceUnitError } from '../common/errors.js';
import { descriptorOf } from './classes/members.js';
import type { BeanDefinition, Lifecycle } from './definition.js';
import { composite, type Value } from './values.js';

type Member = string | symbol;

type Phase = 'init' | 'start' | 'ready' | 'stop' | 'destroy';

/** A lifecycle hook that calls one of the bean's own methods. */
export function methodHook(phase: Phase, method: Member): Lifecycle {
  return { method, [phase]: (bean: unknown) => callMethod(bean, method, []) };
}

/** Calls these methods before the phase's other hooks. One that is named twice runs once. */
export function addFirstHooks({ lifecycles }: BeanDefinition, phase: Phase, methods: readonly Member[]): void {
  const others = lifecycles.filter((hook) => !(phase in hook && methods.includes(hook.method!)));
  lifecycles.splice(0, Infinity, ...[...new Set(methods)].map((method) => methodHook(phase, method)), ...others);
}

/** Whether the configuration sets that member, so that a decorator on it gives way. */
export function isStated({ injections }: BeanDefinition, member: Member): boolean {
  return injections.some(({ property }) => property === member);
}

export function callMethod(target: unknown, method: Member, args: readonly unknown[]): unknown {
  const found: unknown = Reflect.get(Object(target) as object, method);
  if (typeof found !== 'function') throw new SpaceUnitError(`it has no method ${String(method)}()`);
  return Reflect.apply(found, target, args);
}

export function isMethod({ type }: BeanDefinition, member: Member): boolean {
  return type !== undefined && typeof descriptorOf(type, member)?.value === 'function';
}

/**
 * Fills a decorated member. A method is called with the values, and a field is assigned the first. Nothing happens
 * if one of them is an optional bean that is absent.
 */
export function injectMember(definition: BeanDefinition, member: Member, ...values: Value[]): void {
  const calls = isMethod(definition, member);
  definition.injections.unshift({
    value: composite(values, definition.location),
    allowsCycle: true,
    apply(bean, parts) {
      const args = parts as unknown[];
      if (args.includes(undefined)) return undefined;
      if (calls) return callMethod(bean, member, args);
      (bean as Record<Member, unknown>)[member] = args[0];
      return undefined;
    },
  });
}
