import { getOrAdd } from '../common/collections.js';
import type { Class } from '../common/decorators.js';
import { membersOf } from './classes/members.js';

/** What a reference must point at. */
export interface Kind {
  /** With its article, for messages: `an archive handler`. */
  readonly description: string;
  /** The linker asks it of each bean whose class is known, before any bean exists. */
  accepts(type: Class): boolean;
  /** The container asks it, when it injects, of a bean whose class was not known. The default is `accepts`. */
  holds?(bean: object): boolean;
}

const classKinds = new WeakMap<Class, Kind>();

/** Instances of a class or of its subclasses. */
export function kindOf(base: Class, description?: string): Kind {
  const accepts = (type: Class): boolean => type === base || type.prototype instanceof base;
  if (description !== undefined) return { description, accepts };
  return getOrAdd(classKinds, base, () => ({ description: withArticle(base.name), accepts }));
}

const namedKinds = new Map<string, Kind>();

/** Classes that have that name, or that extend or implement something of that name. */
export function kindNamed(name: string): Kind {
  return getOrAdd(namedKinds, name, () => ({
    description: withArticle(name),
    accepts: (type: Class) => membersOf(type).typeNames.has(name),
    holds: () => true,
  }));
}

export function isOfKind(bean: unknown, kind: Kind): boolean {
  if (bean == null) return false;
  const boxed = Object(bean) as object;
  return kind.holds ? kind.holds(boxed) : kind.accepts((boxed.constructor as Class | undefined) ?? Object);
}

export function withArticle(noun: string): string {
  return `${/^[aeiou]/i.test(noun) ? 'an' : 'a'} ${noun}`;
}
