import type { Class } from '../../common/decorators.js';
import { ApplicationContext } from '../../kernel/application-context.js';
import { isScalar, reshape } from '../../kernel/classes/convert.js';
import type { DeclaredType } from '../../kernel/classes/declared-type.js';
import { fieldClass, membersOf, parameterClasses } from '../../kernel/classes/members.js';
import type { Parameter } from '../../kernel/classes/shape.js';
import { nameOf, type BeanDefinition } from '../../kernel/definition.js';
import { kindNamed, kindOf } from '../../kernel/kinds.js';
import { inOrder } from '../../kernel/ordered.js';
import { candidate, composite, constant, reference, type Value } from '../../kernel/values.js';
import type { ParserContext } from '../parser-context.js';
import { textValue, type Target } from '../text-value.js';
import { type BeanChoice, classQualifiers, parameterMark } from './decorators.js';
import { constructorDependencies, injectedValue, KINDS } from './inversify.js';

/** A field or a parameter that is to receive a bean. */
interface InjectionPoint {
  readonly label: string;
  readonly name: string;
  /** Known from decorator metadata. */
  readonly type?: Class;
  /** Known from the source, also for an interface. */
  readonly declared?: DeclaredType;
  readonly optional?: boolean;
}

export function autowiredField(
  owner: BeanDefinition,
  type: Class,
  member: string | symbol,
  options: BeanChoice,
  context: ParserContext,
): Value {
  const name = String(member);
  const declared = membersOf(type).fields.get(name) ?? undefined;
  const memberClass = fieldClass(type, member);
  return beanFor({ label: `${type.name}.${name}`, name, type: memberClass, declared }, options, owner, context);
}

/** A parameter of a method or, without one, of the constructor. One that is text or a number gets nothing. */
export function autowiredParameter(
  owner: BeanDefinition,
  type: Class,
  method: string | symbol | undefined,
  index: number,
  context: ParserContext,
  options: BeanChoice = {},
): Value | undefined {
  const callee = String(method ?? 'constructor');
  const { name = '', type: declared, optional } = membersOf(type).methods.get(callee)?.parameters[index] ?? {};
  const mark = parameterMark(type, method, index);
  const label = `parameter ${name || index} of ${method === undefined ? `${type.name}'s constructor` : `${type.name}.${callee}()`}`;
  if (mark && 'text' in mark) {
    return resolvedText(mark.text, { label, type: declared, isErased: context.classes.isErased(type) }, owner, context);
  }
  if (!mark && method === undefined) {
    const dependency = constructorDependencies(type)[index];
    if (dependency?.kind === KINDS.unmanaged) return undefined;
    if (dependency && !dependency.isFromTypescriptParamType) {
      return injectedValue(dependency, { label, name }, owner, context);
    }
    if (isScalar(declared)) return undefined;
  }
  const point = { label, name, type: parameterClasses(type, method)[index], declared, optional };
  return beanFor(point, { ...options, ...mark?.bean }, owner, context);
}

/** The text of a `@Value`, with its placeholders resolved, converted for its target. */
export function resolvedText(
  text: string,
  target: Target,
  { location }: BeanDefinition,
  context: ParserContext,
): Value {
  const value = context.configuration.resolvePlaceholders(text, location);
  return (
    textValue({ value: value ?? '', location, invalid: value === undefined }, target, context) ??
    constant(undefined, location)
  );
}

/** Which bean it is depends on which there are, so it is settled when all are defined. */
function beanFor(point: InjectionPoint, choice: BeanChoice, owner: BeanDefinition, context: ParserContext): Value {
  const parts: Value[] = [];
  context.beforeLinking(() => parts.push(choose(point, choice, owner, context)));
  return composite(parts, owner.location, ([bean]) => bean);
}

const CONTEXT_TYPES = /^((Configurable)?ApplicationContext|(Listable)?BeanFactory|applicationContext)$/;

function choose(point: InjectionPoint, choice: BeanChoice, owner: BeanDefinition, { registry }: ParserContext): Value {
  const { label: target, name, type, declared } = point;
  const { qualifier, preferredName } = choice;
  const { location } = owner;
  const optional = point.optional || choice.required === false;
  const isCollection = declared?.name === 'Array' || declared?.name === 'Set' || declared?.name === 'Map';
  const expected = type && !isCollection ? kindOf(type) : undefined;
  const named = (wanted: string): Value =>
    optional && !registry.find(wanted) ? constant(undefined, location) : reference(wanted, location, expected);
  if (choice.name !== undefined) return named(choice.name);
  if (qualifier === undefined && preferredName !== undefined && (registry.find(preferredName) ?? owner) !== owner) {
    return named(preferredName);
  }
  if (type === ApplicationContext) return constant(registry.applicationContext, location);
  if (expected && qualifier === undefined) return candidate({ target, name, expected, optional, location });

  const typeName = (isCollection ? declared.element : declared)?.name;
  const kind = expected ?? (typeName === undefined ? undefined : kindNamed(typeName));
  const ofKind = kind ? registry.candidates(kind) : [];
  const isQualified = (bean: BeanDefinition): boolean =>
    bean === registry.find(qualifier!) ||
    (bean.type !== undefined && classQualifiers.inherited(bean.type) === qualifier);
  const matches = (
    qualifier === undefined ? ofKind : (kind ? ofKind : registry.definitions).filter(isQualified)
  ).filter((bean) => bean !== owner);
  if (isCollection && matches.length > 0) {
    const names = matches.map(nameOf);
    return composite(
      names.map((other) => reference(other, location)),
      location,
      (beans) =>
        declared.name === 'Map' ? new Map(names.map((key, at) => [key, beans[at]])) : reshape(inOrder(beans), declared),
    );
  }
  if (qualifier !== undefined) {
    if (matches.length <= 1) return named(matches[0] ? nameOf(matches[0]) : qualifier);
    const types = new Set(matches.map((bean) => bean.type));
    const labelled = {
      description: `a bean with the qualifier "${qualifier}"`,
      accepts: (one: Class) => types.has(one),
    };
    return candidate({ target, name, expected: labelled, optional, location });
  }
  if (matches.length > 0) return candidate({ target, name, expected: kind, optional, location });
  if (CONTEXT_TYPES.test(declared?.name ?? name) && !registry.find(name)) {
    return constant(registry.applicationContext, location);
  }
  // With no beans for its entries, a Map may itself be a bean.
  return candidate({ target, name, expected: type === Map ? kindOf(Map) : undefined, optional, location });
}

/** Those that the source shows or, if there are more, those that are decorated, as in compiled code. */
export function constructorParameters(type: Class): readonly Parameter[] {
  const declared = membersOf(type).methods.get('constructor')?.parameters ?? [];
  const { length } = constructorDependencies(type);
  if (length <= declared.filter(({ rest }) => !rest).length) return declared;
  return Array.from({ length }, (_, at) => ({ name: '', optional: false, ...declared[at], rest: false }));
}

/** The argument for a parameter of the constructor, if a decorator says what it is. */
export function decoratedArgument(owner: BeanDefinition, type: Class, index: number, context: ParserContext) {
  const isDecorated = parameterMark(type, undefined, index) ?? constructorDependencies(type)[index];
  return isDecorated && autowiredParameter(owner, type, undefined, index, context);
}

/** The arguments of a scanned class's constructor. */
export function autowiredConstructor(owner: BeanDefinition, type: Class, context: ParserContext): Value[] {
  return constructorParameters(type).flatMap(({ name, optional, rest }, index) => {
    if (rest) return [];
    const value = autowiredParameter(owner, type, undefined, index, context);
    if (!value && !optional) {
      const message = `parameter ${name} of ${type.name}'s constructor is not a bean, so a scan cannot supply it`;
      context.diagnostics.error(owner.location, message, 'Give it a @Value, or define the class with <bean>.');
    }
    return value ?? constant(undefined, owner.location);
  });
}
