import { attributeOf, beansDefault, type XmlElement } from '../../config/element.js';
import { hasMethod, membersOf, isCallable } from '../../kernel/classes/members.js';
import type { BeanDefinition } from '../../kernel/definition.js';
import { callMethod, methodHook } from '../../kernel/member-hooks.js';
import type { ParserContext } from '../parser-context.js';

type Phase = 'init' | 'destroy';

/** Adds `init-method` and `destroy-method`, or the defaults of the `<beans>` around. */
export function readLifecycleMethods(bean: XmlElement, definition: BeanDefinition, context: ParserContext): void {
  const { type, lifecycles } = definition;
  for (const phase of ['init', 'destroy'] as const) {
    const stated = attributeOf(bean, `${phase}-method`);
    const method = (stated ?? beansDefault(bean, `default-${phase}-method`))?.value.trim();
    if (!method || stated?.invalid) continue;
    if (method === '(inferred)') callIfPresent(definition, phase, ['close', 'shutdown']);
    else if (!stated) callIfPresent(definition, phase, [method]);
    else if (!type || isCallable(type, method)) lifecycles.push(methodHook(phase, method));
    else context.noSuchMethod(stated.location, type, method);
  }
}

/** Adds what needs no configuration: `afterPropertiesSet()` first, and disposal if nothing else destroys the bean. */
export function addConventionalMethods(definition: BeanDefinition): void {
  const { type, lifecycles } = definition;
  const isNamed = lifecycles.some((hook) => 'init' in hook && hook.method === 'afterPropertiesSet');
  const stated = lifecycles.splice(0);
  if (!isNamed) callIfPresent(definition, 'init', ['afterPropertiesSet']);
  const destroyers = stated.filter((hook) => 'destroy' in hook);
  if (type && membersOf(type).typeNames.has('DisposableBean')) {
    if (!destroyers.some((hook) => hook.method === 'destroy')) callIfPresent(definition, 'destroy', ['destroy']);
  } else if (destroyers.length === 0) {
    const closes = ['AutoCloseable', 'Closeable'].some((name) => type && membersOf(type).typeNames.has(name));
    callIfPresent(definition, 'destroy', [...(closes ? ['close'] : []), Symbol.asyncDispose, Symbol.dispose]);
  }
  lifecycles.push(...stated);
}

/** Calls the first of these methods that the bean has. */
function callIfPresent({ type, lifecycles }: BeanDefinition, phase: Phase, methods: (string | symbol)[]): void {
  if (type) {
    const method = methods.find((name) => hasMethod(type, name));
    if (method !== undefined) lifecycles.push(methodHook(phase, method));
    return;
  }
  lifecycles.push({
    [phase](bean: unknown) {
      const method = methods.find((name) => typeof Reflect.get(Object(bean) as object, name) === 'function');
      return method === undefined ? undefined : callMethod(bean, method, []);
    },
  });
}
