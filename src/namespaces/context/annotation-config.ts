import type { Class } from '../../common/decorators.js';
import { isClass } from '../../kernel/classes/class-finder.js';
import { membersOf } from '../../kernel/classes/members.js';
import { runCoroutine, type Coroutine } from '../../kernel/coroutine.js';
import type { BeanDefinition } from '../../kernel/definition.js';
import { addFirstHooks, callMethod, injectMember, isMethod, isStated } from '../../kernel/member-hooks.js';
import type { ParserContext } from '../parser-context.js';
import { isSwitchedOn, reachable } from '../switches.js';
import { convertFor } from '../text-value.js';
import { autowiredField, autowiredParameter, resolvedText } from './autowiring.js';
import {
  autowired,
  type BeanChoice,
  postConstructs,
  preDestroys,
  qualifiers,
  resources,
  values,
} from './decorators.js';

export const ANNOTATION_CONFIG = 'context:annotation-config';

const DECORATORS = {
  Autowired: autowired,
  Resource: resources,
  Qualifier: qualifiers,
  Value: values,
  PostConstruct: postConstructs,
  PreDestroy: preDestroys,
};

/** Acts on a bean's member decorators, or warns that nothing will. */
export function applyDecorators(definition: BeanDefinition, type: Class, context: ParserContext): void {
  const used = Object.entries(DECORATORS).filter(([, recorded]) => recorded.of(type).length > 0);
  if (used.length === 0) return;
  for (const [decorator, recorded] of used) {
    const use = { decorator, type, location: definition.location };
    if (!isSwitchedOn(ANNOTATION_CONFIG, use, context)) return;
    reachable<unknown>(recorded.of(type), use, context);
  }
  // Each goes before those that are there already, so that a <property> has the last word.
  for (const [member, options] of [...choicesOf(type)].toReversed()) {
    if (isMethod(definition, member)) {
      const parameters = membersOf(type).methods.get(String(member))?.parameters ?? [];
      const beans = parameters.flatMap(
        (_, at) => autowiredParameter(definition, type, member, at, context, options) ?? [],
      );
      injectMember(definition, member, ...beans);
    } else if (!isStated(definition, member)) {
      injectMember(definition, member, autowiredField(definition, type, member, options, context));
    }
  }
  for (const { member, options: text } of values.of(type).toReversed())
    injectText(definition, type, member, text, context);
  for (const phase of ['init', 'destroy'] as const) addFirstHooks(definition, phase, decoratedMethods(type, phase));
}

/** The members that are to get beans, with what all their decorators say. */
function choicesOf(type: Class): Map<string | symbol, BeanChoice> {
  const choices = new Map<string | symbol, BeanChoice>(
    autowired.of(type).map(({ member, options }) => [member, options]),
  );
  for (const { member, options } of resources.of(type)) {
    const preferredName = String(member).replace(/^set([A-Z])/, (_, first: string) => first.toLowerCase());
    choices.set(member, { ...options, preferredName });
  }
  for (const { member, options } of qualifiers.of(type))
    choices.set(member, { ...choices.get(member), qualifier: options });
  return choices;
}

function decoratedMethods(type: Class, phase: 'init' | 'destroy'): (string | symbol)[] {
  return (phase === 'init' ? postConstructs.of(type) : preDestroys.of(type).toReversed()).map(({ member }) => member);
}

/** What a factory makes may have a class that is known only then. Its lifecycle decorators still count. */
export function applyLifecycleDecoratorsLate({ lifecycles }: BeanDefinition): void {
  const hook = (phase: 'init' | 'destroy') => {
    const named = lifecycles.filter((other) => phase in other).map(({ method }) => method);
    function* callAll(bean: unknown): Coroutine<void> {
      const type = (bean as object | undefined)?.constructor;
      if (!isClass(type)) return;
      for (const method of decoratedMethods(type, phase))
        if (!named.includes(method)) yield callMethod(bean, method, []);
    }
    return (bean: unknown) => runCoroutine(callAll(bean));
  };
  lifecycles.unshift({ init: hook('init'), destroy: hook('destroy') });
}

function injectText(
  definition: BeanDefinition,
  type: Class,
  member: string | symbol,
  text: string,
  context: ParserContext,
): void {
  if (isStated(definition, member)) return;
  const name = String(member);
  const { fields, methods } = membersOf(type);
  const declared = methods.get(name)?.parameters[0]?.type ?? fields.get(name) ?? undefined;
  const convertsLate = !declared && !isMethod(definition, member);
  const target = {
    label: `${type.name}.${name}`,
    type: declared,
    isErased: !convertsLate && context.classes.isErased(type),
  };
  const value = resolvedText(text, target, definition, context);
  if (!convertsLate) return injectMember(definition, member, value);
  const { location } = definition;
  definition.injections.unshift({
    value,
    apply: (bean, given) =>
      Reflect.set(bean, member, convertFor(bean, name, { value: given as string, location }, context)),
  });
}
