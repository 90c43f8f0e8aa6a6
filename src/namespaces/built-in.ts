import type { Declaration } from '../common/declaration.js';
import type { Class } from '../common/decorators.js';
import type { XmlElement } from '../config/element.js';
import { hasMethod } from '../kernel/classes/members.js';
import type { Lifecycle } from '../kernel/definition.js';
import { type Kind, kindOf } from '../kernel/kinds.js';
import type { BuiltInOptions } from './built-in-options.js';
import type { UnitSettings } from './settings.js';

/** Reads one child element into options. A string names the option that the child's `ref` or inner bean fills. */
export type ChildParser = string | ((child: XmlElement, options: BuiltInOptions) => unknown);

/** A class that spaceunit provides, and how configuration reaches its options. */
export interface BuiltIn<Bean extends object = object, Options = never> {
  /** The Java classes that stand for it in a plain `<bean>`. */
  readonly classNames: readonly string[];
  readonly type: Class<Bean>;
  /** The class's own declaration, and any option that only XML has. An attribute is the same name with hyphens. */
  readonly options: Declaration;
  /** Other names, in camel case, each with the one that it stands for: `txManager: 'transactionManager'`. */
  readonly aliases?: Readonly<Record<string, string>>;
  readonly unimplemented?: Readonly<Record<string, Unimplemented>>;
  /** The options that take the unit's one bean of their kind if they are not given. If optional, it may have none. */
  readonly autowired?: readonly string[];
  /** The required options that `check` fills in if they are not given. */
  readonly derived?: readonly string[];
  /** The children of its element, by their names without a prefix. Any other is reported as unsupported. */
  readonly children?: Readonly<Record<string, ChildParser>>;
  /** The options that `<constructor-arg>` fills, in order. */
  readonly constructorArgs?: readonly string[];
  /** Runs when each value fits its declaration: for defaults, and rules across options. An OptionError from it is reported. */
  check?(options: BuiltInOptions): void;
  /** The `location` that a handler or a data source is going to have, if that can be told before any bean exists. */
  location?(options: BuiltInOptions): string | undefined;
  /** Runs when all beans are defined, also if an option is at fault: for warnings, and what depends on other beans. */
  checkWiring?(options: BuiltInOptions): void;
  /** By default `new type(options)`, with the unit's logger. An OptionError is reported where that option is set. */
  create?(options: Options, settings: UnitSettings): Bean | Promise<Bean>;
  /** By default, the unit's stop calls `destroy()` if the class has it. */
  readonly lifecycle?: Lifecycle<Bean>;
}

/** Only infers the types of a description. */
export function builtIn<Bean extends object, Options = never>(description: BuiltIn<Bean, Options>): BuiltIn {
  return description;
}

/** What the bean for an option must be. Undefined if any will do. */
export function kindFor({ options }: BuiltIn, name: string): Kind | undefined {
  const { class: base, methods, alternatives = [], noun } = options[name]!.facts;
  if (base) return kindOf(base, noun);
  if (!methods) return undefined;
  const fits = (has: (method: string) => boolean) => methods.every(has) || alternatives.some(has);
  return {
    description: `${noun} (with the method${methods.length > 1 ? 's' : ''} ${[methods.join(' and '), ...alternatives].join(' or ')})`,
    accepts: (type) => fits((method) => hasMethod(type, method)),
    holds: (bean) => fits((method) => typeof Reflect.get(bean, method) === 'function'),
  };
}

/** A valid attribute or property that is reported, and not passed on. */
export interface Unimplemented {
  readonly outcome: 'ignored' | 'unsupported';
  /** Why it is ignored, or what to do instead if it is unsupported. */
  readonly reason?: string;
  /** The values that ask for what happens anyway. They are not reported. */
  readonly neutral: readonly string[];
}

/** Gets one warning. By default the reason is that it tunes a JVM. */
export function ignored(reason?: string, ...neutral: string[]): Unimplemented {
  return { outcome: 'ignored', reason, neutral };
}

/** Stops the start, unless it has one of the `neutral` values. */
export function unsupported(suggestion?: string, ...neutral: string[]): Unimplemented {
  return { outcome: 'unsupported', reason: suggestion, neutral };
}

export const GRID_REPLICATES = 'replication is left to the grid';
