import type { Class } from '../../common/decorators.js';
import { isScalar, reshape } from '../../kernel/classes/convert.js';
import type { DeclaredType } from '../../kernel/classes/declared-type.js';
import { fieldClass, membersOf, parameterClasses } from '../../kernel/classes/members.js';
import type { Parameter } from '../../kernel/classes/shape.js';
import { nameOf, type BeanDefinition } from '../../kernel/definition.js';
import { kindNamed, kindOf } from '../../kernel/kinds.js';
import { candidate, composite, constant, reference, type Value } from '../../kernel/values.js';
import type { ParserContext } from '../parser-context.js';
import { textValue, type Target } from '../text-value.js';
import { type AutowiredOptions, parameterMark } from './decorators.js';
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
  options: AutowiredOptions,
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
  options: AutowiredOptions = {},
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
  return beanFor(point, mark?.bean ?? options, owner, context);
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

function beanFor(
  point: InjectionPoint,
  options: AutowiredOptions,
  owner: BeanDefinition,
  context: ParserContext,
): Value {
  const { label: target, name, type, declared } = point;
  const { location } = owner;
  const optional = point.optional || options.required === false;
  const isCollection = declared?.name === 'Array' || declared?.name === 'Set' || declared?.name === 'Map';
  const expected = type && !isCollection ? kindOf(type) : undefined;
  if (options.name !== undefined) {
    return optional
      ? candidate({ target, name: options.name, optional, location })
      : reference(options.name, location, expected);
  }
  if (expected) return candidate({ target, name, expected, optional, location });

  // The rest depends on which beans there are, so it is settled when all are defined.
  const parts: Value[] = [];
  let combine = ([bean]: unknown[]): unknown => bean;
  context.beforeLinking(() => {
    const typeName = (isCollection ? declared.element : declared)?.name;
    const kind = typeName === undefined ? undefined : kindNamed(typeName);
    const matches = kind ? context.registry.candidates(kind) : [];
    if (isCollection && matches.some((other) => other !== owner)) {
      const names = matches.filter((other) => other !== owner).map(nameOf);
      for (const other of names) parts.push(reference(other, location));
      combine = (beans) =>
        declared.name === 'Map' ? new Map(names.map((key, at) => [key, beans[at]])) : reshape(beans, declared);
    } else {
      const byType = matches.some((other) => other !== owner) ? kind : undefined;
      // With no beans for its entries, a Map may itself be a bean.
      const fallback = type === Map ? kindOf(Map) : undefined;
      parts.push(candidate({ target, name, expected: byType ?? fallback, optional, location }));
    }
  });
  return composite(parts, location, (beans) => combine(beans));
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
