import { getOrAdd } from '../../common/collections.js';
import {
  ClassMarks,
  MemberMarks,
  type AnyClassDecorator,
  type AnyMemberDecorator,
  type BareDecorator,
  type Class,
  lineage,
  type OptionalMemberDecorator,
} from '../../common/decorators.js';
import { SpaceUnitError } from '../../common/errors.js';
import { checkOptionNames } from '../../common/options.js';
import { declares } from '../../kernel/classes/members.js';

export interface ComponentOptions {
  /** Default: the class's name, with a small first letter. */
  readonly name?: string;
  /** Default `singleton`. */
  readonly scope?: 'singleton' | 'prototype';
  /** Makes the bean when it is first needed. */
  readonly lazy?: boolean;
  /** Prefers this bean where several have the type that is needed. */
  readonly primary?: boolean;
  /** The names of beans that must be ready first. */
  readonly dependsOn?: readonly string[];
}

export interface AutowiredOptions {
  /** The bean to inject, in place of a choice by type. */
  readonly name?: string;
  /** If false, the member is left alone when there is no such bean. Default true. */
  readonly required?: boolean;
}

export interface ResourceOptions {
  /** The bean to inject. Default: the one named like the member or, if there is none, the one of its type. */
  readonly name?: string;
}

export const components = new ClassMarks<ComponentOptions>();
export const services = new ClassMarks<true>();
export const repositories = new ClassMarks<true>();
export const classQualifiers = new ClassMarks<string>();
export const qualifiers = new MemberMarks<string>();
export const resources = new MemberMarks<ResourceOptions>();
export const autowired = new MemberMarks<AutowiredOptions>();
export const values = new MemberMarks<string>();
export const postConstructs = new MemberMarks<undefined>();
export const preDestroys = new MemberMarks<undefined>();

type Stereotype = AnyClassDecorator & ((options?: ComponentOptions | string) => AnyClassDecorator);

function stereotype(marks?: ClassMarks<true>): Stereotype {
  const decorator = (options: ComponentOptions) => (type: Class) => {
    components.decorator(options)(type);
    marks?.decorator(true)(type);
  };
  return ((first?: Class | ComponentOptions | string) =>
    typeof first === 'function'
      ? decorator({})(first)
      : decorator(optionsOf(first, ['name', 'scope', 'lazy', 'primary', 'dependsOn']))) as Stereotype;
}

/** Makes a class that `context:component-scan` finds a bean. A string is the bean's name. */
export const Component: Stereotype = stereotype();

/** A `@Component` that a scan's filter can tell from others. */
export const Service: Stereotype = stereotype(services);

/** A `@Component` that a scan's filter can tell from others. */
export const Repository: Stereotype = stereotype(repositories);

/** Decorates a member or, as a legacy decorator, a parameter. */
interface InjectionDecorator extends AnyMemberDecorator {
  (target: object, method: string | symbol | undefined, index: number): void;
}

/** Fills a field or a parameter, or calls a method, with beans chosen by type and then by name. A string names one. */
export const Autowired = ((first?: AutowiredOptions | string, ...rest: [] | [string, unknown?]) => {
  const decorator = (options: AutowiredOptions): InjectionDecorator =>
    injectionDecorator(autowired.decorator(options), { bean: options });
  if (rest.length > 0) return decorator({})(first as object, ...(rest as [string]));
  return decorator(optionsOf(first, ['name', 'required']));
}) as InjectionDecorator & ((options?: AutowiredOptions | string) => InjectionDecorator);

/** Fills a field, or calls a setter, with a bean chosen by name and then by type. A string names one. */
export const Resource = ((first?: ResourceOptions | string, ...rest: [] | [string, unknown?]) =>
  rest.length > 0
    ? resources.decorator({})(first as object, rest[0]!)
    : resources.decorator(optionsOf(first, ['name']))) as OptionalMemberDecorator<ResourceOptions | string>;

/** On a class, labels its beans. On a member or a parameter, autowires the beans with that label or name. */
export function Qualifier(label: string): InjectionDecorator & AnyClassDecorator {
  if (typeof label !== 'string') throw new SpaceUnitError("@Qualifier needs a text, as in @Qualifier('name')");
  const inject = injectionDecorator(qualifiers.decorator(label), { bean: { qualifier: label } });
  return ((target: object, member?: string | DecoratorContext, index?: number) =>
    index === undefined && (member === undefined || (typeof member === 'object' && member.kind === 'class'))
      ? classQualifiers.decorator(label)(target as Class)
      : inject(target, member as string, index!)) as InjectionDecorator & AnyClassDecorator;
}

/** Fills a field or a parameter, or calls a method, with a text such as `'${size:50}'`, converted to its type. */
export function Value(text: string): InjectionDecorator {
  if (typeof text !== 'string') throw new SpaceUnitError("@Value needs a text, as in @Value('${name}')");
  return injectionDecorator(values.decorator(text), { text });
}

/** Calls a method, and awaits it, once the bean has its dependencies. */
export const PostConstruct: BareDecorator = postConstructs.optionalDecorator(undefined);

/** Calls a method, and awaits it, when the unit stops, before the bean's dependencies are destroyed. */
export const PreDestroy: BareDecorator = preDestroys.optionalDecorator(undefined);

function optionsOf<Options extends object>(given: Options | string | undefined, names: readonly string[]) {
  return typeof given === 'string' ? { name: given } : checkOptionNames(given ?? {}, names);
}

function injectionDecorator(onMember: AnyMemberDecorator, onParameter: ParameterMark): InjectionDecorator {
  return ((target: object, member: string, index?: unknown) =>
    typeof index === 'number'
      ? markParameter(target, member, index, onParameter)
      : onMember(target, member)) as InjectionDecorator;
}

/** What the decorators of a member or a parameter say of the bean that it is to get. */
export interface BeanChoice extends AutowiredOptions {
  readonly qualifier?: string;
  /** A bean of this name is taken before any is chosen by type. */
  readonly preferredName?: string;
}

/** What `@Autowired`, `@Qualifier` or `@Value` says of a parameter. */
export type ParameterMark = { readonly bean: BeanChoice } | { readonly text: string };

/** A method's name, or `undefined` for the constructor. */
type Callee = string | symbol | undefined;

const marks = new WeakMap<object, Map<Callee, ParameterMark[]>>();

function markParameter(target: object, callee: Callee, index: number, mark: ParameterMark): void {
  const type = callee === undefined ? target : target.constructor;
  const ofClass = getOrAdd(marks, type, () => new Map());
  const ofCallee = getOrAdd(ofClass, callee, (): ParameterMark[] => []);
  const other = ofCallee[index];
  ofCallee[index] = other && 'bean' in other && 'bean' in mark ? { bean: { ...other.bean, ...mark.bean } } : mark;
}

export function parameterMark(type: Class, callee: Callee, index: number): ParameterMark | undefined {
  const declaring = lineage(type).findLast((ancestor) => declares(ancestor, String(callee ?? 'constructor')));
  return marks.get(declaring ?? type)?.get(callee)?.[index];
}
