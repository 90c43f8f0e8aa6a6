import type { Class } from '../common/decorators.js';
import type { Lifecycle } from '../kernel/definition.js';
import type { Kind } from '../kernel/kinds.js';
import type { BuiltInOptions } from './built-in-options.js';
import type { UnitSettings } from './settings.js';

/**
 * `path` is text that is resolved from the unit's root. `list` is an array, also from text with commas. `properties`
 * is a plain object. `bean` is any bean, and a Kind is a bean of that kind: an attribute then holds the bean's name.
 * `any` is text or a bean, as it is written. `ignored` and `unsupported` are valid, reported, and not passed on.
 */
export type OptionType =
  'string' | 'number' | 'boolean' | 'path' | 'list' | 'properties' | 'bean' | 'any' | 'ignored' | 'unsupported' | Kind;

export interface OptionSpec {
  readonly type: OptionType;
  /** Other names for it, in camel case: `txManager` for `transactionManager`. */
  readonly aliases?: readonly string[];
  readonly required?: boolean;
  /** For a Kind that is not given: takes the unit's one bean of that kind. `optional` allows there to be none. */
  readonly autowire?: 'required' | 'optional';
  /** Why it is `ignored`, or what to do instead if it is `unsupported`. */
  readonly reason?: string;
  /** The values of an `ignored` or `unsupported` option that ask for what happens anyway. They are not reported. */
  readonly neutral?: readonly string[];
}

/** A class that spaceunit provides, and how configuration reaches its options. */
export interface BuiltIn<Bean extends object = object, Options = never> {
  /** The Java classes that stand for it in a plain `<bean>`. */
  readonly classNames: readonly string[];
  readonly type: Class<Bean>;
  /** By their names in the options object. An attribute is the same name with hyphens. */
  readonly options: Readonly<Record<string, OptionSpec>>;
  /** The options that `<constructor-arg>` fills, in order. */
  readonly constructorArgs?: readonly string[];
  /** Runs when all is read, also for `validate`: for defaults and checks. An OptionError from it is reported. */
  check?(options: BuiltInOptions): void;
  /** Runs when all beans are defined, also if an option is at fault: for warnings, and what depends on other beans. */
  checkWiring?(options: BuiltInOptions): void;
  /** By default `new type({ logger, ...options })`. An OptionError is reported where that option is set. */
  create?(options: Options, settings: UnitSettings): Bean | Promise<Bean>;
  readonly lifecycle?: Lifecycle<Bean>;
}

/** Only infers the types of a description. */
export function builtIn<Bean extends object, Options = never>(description: BuiltIn<Bean, Options>): BuiltIn {
  return description;
}
