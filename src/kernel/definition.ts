import type { Class } from '../common/decorators.js';
import { type SourceLocation, ConfigurationError } from '../common/diagnostic.js';
import { messageOf } from '../common/errors.js';
import type { Value } from './values.js';

/** What a bean does at each phase of its unit's life. The container awaits each hook, and reports what it throws. */
export interface Lifecycle<Bean = unknown> {
  /** Set if the hook only calls this method of the bean, so that a method which is named twice runs once. */
  readonly method?: string | symbol;
  /** Called once the bean has its dependencies, all of them initialised. A failure ends the start. */
  init?(bean: Bean): unknown;
  /** Called once every bean is initialised. Work begins here. A failure ends the start. */
  start?(bean: Bean): unknown;
  /** Called once every bean has started. A failure ends the start. */
  ready?(bean: Bean): unknown;
  /** Called by `unit.stop()` for all beans at once, before any is destroyed. Work in progress ends here. */
  stop?(bean: Bean): unknown;
  /** Called by `unit.stop()` before the bean's dependencies are destroyed, even if another bean has failed to stop. */
  destroy?(bean: Bean): unknown;
  /** Called by `unit.idle()`. Resolves when the bean has no work left. */
  idle?(bean: Bean): Promise<void>;
  /** Called before and after `idle`. A count that rises whenever the bean takes on work. */
  activity?(bean: Bean): number;
}

/** Gives a value to a bean that already exists. */
export interface Injection {
  readonly value: Value;
  /** The property that the configuration names, if it does. A decorator on that member then gives way. */
  readonly property?: string;
  /** Whether, to close a cycle, the value may be a bean that is not initialised yet. */
  readonly allowsCycle?: boolean;
  /** The container calls and awaits it after `create`, before any `init`. A failure ends the start. */
  apply(bean: object, value: unknown): unknown;
}

/** How to make one bean. Namespaces fill these in, and the kernel knows nothing else of a unit. */
export interface BeanDefinition {
  /** Its name, then its aliases. A top-level bean without a name is given one. */
  names: string[];
  readonly location: SourceLocation;
  /** The bean's class, where that is known before it exists. */
  type?: Class;
  /** What `create` receives. */
  inputs: Value[];
  /** The container calls and awaits it for each instance, once the inputs exist. `validate` never does. */
  create(inputs: unknown[]): unknown;
  readonly injections: Injection[];
  readonly lifecycles: Lifecycle[];
  /** Beans that must be ready first, though this one does not receive them. */
  readonly dependsOn: Value[];
  /** Whether a user's factory makes it, so that it may be of any class. */
  fromFactory?: boolean;
  /** The unit destroys every instance: also a prototype, and one whose `init` fails half way. */
  alwaysDestroyed?: boolean;
  prototype?: boolean;
  lazy?: boolean;
  primary?: boolean;
  /** Keeps the bean out of injection by type. */
  hidden?: boolean;
  /** `abstract`: only a parent for others. `broken`: reported already, and kept so that references to it are not. */
  state?: 'abstract' | 'broken';
  /** The container calls it when `create` or a hook fails at the start, to find the setting that the error is about. */
  explain?(error: unknown): { location: SourceLocation; message: string } | undefined;
}

/** A definition with the usual defaults. Without a `create`, the bean is an instance of `type`, made from the inputs. */
export function beanDefinition(parts: Pick<BeanDefinition, 'location'> & Partial<BeanDefinition>): BeanDefinition {
  const create = (inputs: unknown[]): unknown => parts.type && Reflect.construct(parts.type, inputs);
  return { names: [], inputs: [], injections: [], lifecycles: [], dependsOn: [], create, ...parts };
}

export function brokenDefinition(location: SourceLocation, parts?: Partial<BeanDefinition>): BeanDefinition {
  return beanDefinition({ location, state: 'broken', ...parts });
}

export function nameOf({ names, type }: BeanDefinition): string {
  return names[0] ?? `(inner ${type?.name ?? 'bean'})`;
}

export function errorAt(location: SourceLocation, message: string, cause?: unknown): ConfigurationError {
  return new ConfigurationError([{ ...location, severity: 'error', message }], cause === undefined ? {} : { cause });
}

/** Shows what a bean threw at the place where the bean, or the setting at fault, is written. */
export function failureOf(definition: BeanDefinition, error: unknown): ConfigurationError {
  if (error instanceof ConfigurationError) return error;
  const { location, message } = definition.explain?.(error) ?? {
    location: definition.location,
    message: `bean "${nameOf(definition)}" failed to start: ${messageOf(error)}`,
  };
  return errorAt(location, message, error);
}
