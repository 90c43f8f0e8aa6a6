// What can be told of a unit's beans before any exists.
import type { BeanDefinition } from '../kernel/definition.js';
import type { Kind } from '../kernel/kinds.js';
import { evaluate, linksIn, type Value } from '../kernel/values.js';
import type { BuiltInOptions } from './built-in-options.js';
import type { ParserContext } from './parser-context.js';

/** The value, unless it needs a bean. */
export function knownValue(value: Value | undefined): unknown {
  return value && linksIn(value).length === 0 ? evaluate(value, () => undefined) : undefined;
}

/** The bean that an option names or holds. Ask once all beans are defined. */
export function beanIn(options: BuiltInOptions, option: string): BeanDefinition | undefined {
  const value = options.given(option)?.value;
  if (value?.form === 'inner') return value.definition;
  return value?.form === 'reference' ? options.context.registry.find(value.name) : undefined;
}

/** The bean that an option names, or else the only one that could be wired into it. */
export function wiredBean(options: BuiltInOptions, option: string): BeanDefinition | undefined {
  if (options.given(option)?.value?.form !== 'candidate') return beanIn(options, option);
  const candidates = options.context.registry.candidates(options.builtIn.options[option]!.type as Kind);
  return candidates.length === 1 ? candidates[0] : undefined;
}

/** Lets a constructor that starts nothing judge options, so that each check is written once. */
export function checkWith(type: new (options: never) => object, options: object): void {
  Reflect.construct(type, [options]);
}

/** State that the parsers of one unit share. */
export function perUnit<State>(initial: () => State): (context: ParserContext) => State {
  const states = new WeakMap<ParserContext, State>();
  return (context) => {
    if (!states.has(context)) states.set(context, initial());
    return states.get(context) as State;
  };
}
