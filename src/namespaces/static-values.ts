// What can be told of a unit's beans before any exists.
import type { BeanDefinition } from '../kernel/definition.js';
import type { Value } from '../kernel/values.js';
import type { BuiltInOptions } from './built-in-options.js';
import { kindFor } from './built-in.js';

/** The options that are not beans, unless one of them comes from a bean and so cannot be judged yet. */
export function knownOptions<Options>(options: BuiltInOptions): Options | undefined {
  const entries = Object.entries(options.builtIn.options)
    .filter(([name, { facts }]) => options.given(name) && facts.type !== 'object')
    .map(([name]) => [name, options.known(name)] as const);
  return entries.every(([, value]) => value !== undefined) ? (Object.fromEntries(entries) as Options) : undefined;
}

/** The bean that an option names or holds. Ask once all beans are defined. */
export function beanIn(options: BuiltInOptions, option: string): BeanDefinition | undefined {
  return beanOf(options.given(option)?.value, options);
}

function beanOf(value: Value | undefined, options: BuiltInOptions): BeanDefinition | undefined {
  if (value?.form === 'inner') return value.definition;
  return value?.form === 'reference' ? options.context.registry.find(value.name) : undefined;
}

/** The bean that an option names, or else the only one that could be wired into it. */
export function wiredBean(options: BuiltInOptions, option: string): BeanDefinition | undefined {
  if (options.given(option)?.value?.form !== 'candidate') return beanIn(options, option);
  const candidates = options.context.registry.candidates(kindFor(options.builtIn, option)!);
  return candidates.length === 1 ? candidates[0] : undefined;
}

/** The same for an option that takes several. */
export function wiredBeans(options: BuiltInOptions, option: string): (BeanDefinition | undefined)[] {
  const value = options.given(option)?.value;
  return value?.form === 'composite' ? value.parts.map((part) => beanOf(part, options)) : [wiredBean(options, option)];
}
