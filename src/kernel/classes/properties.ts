import type { Class } from '../../common/decorators.js';
import type { DeclaredType } from './declared-type.js';
import { descriptorOf, hasMethod, membersOf, methodNames } from './members.js';

const setterOf = (name: string): string => `set${name.charAt(0).toUpperCase()}${name.slice(1)}`;

/** Calls `setName` if the bean has it, and otherwise assigns. */
export function setProperty(bean: object, name: string, value: unknown): unknown {
  const setter: unknown = Reflect.get(bean, setterOf(name));
  if (typeof setter === 'function') return setter.call(bean, value);
  (bean as Record<string, unknown>)[name] = value;
  return undefined;
}

export function propertyType(type: Class, name: string): DeclaredType | undefined {
  const { fields, methods } = membersOf(type);
  const ofSetter = methods.get(setterOf(name))?.parameters[0]?.type;
  return ofSetter ?? fields.get(name) ?? fields.get(`#${name}`) ?? fields.get(`_${name}`) ?? undefined;
}

/** The properties that a class declares and that can be set from outside. */
export function propertyNames(type: Class): string[] {
  const setters = methodNames(type).filter((name) => /^set[^a-z]/.test(name));
  const fields = [...membersOf(type).fields.keys()].filter((name) => isWritable(type, name));
  return [...fields, ...setters.map((name) => name.charAt(3).toLowerCase() + name.slice(4))];
}

export function hasProperty(type: Class, name: string): boolean {
  if (hasMethod(type, setterOf(name)) || descriptorOf(type, name)?.set) return true;
  return membersOf(type).fields.has(name) && isWritable(type, name);
}

export function isWritable(type: Class, name: string): boolean {
  const descriptor = descriptorOf(type, name);
  return !name.startsWith('#') && !(descriptor?.get && !descriptor.set);
}
