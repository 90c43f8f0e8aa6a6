// inversify's own decorators. Their metadata becomes links, so that `validate` checks them as it does any other.
import { LazyServiceIdentifier } from 'inversify';
import { lineage, type Class } from '../../common/decorators.js';
import { beanClass, declares } from '../../kernel/classes/members.js';
import { nameOf, type BeanDefinition } from '../../kernel/definition.js';
import { kindNamed, kindOf } from '../../kernel/kinds.js';
import { addFirstHooks, injectMember, isStated } from '../../kernel/member-hooks.js';
import { candidate, composite, reference, type Value } from '../../kernel/values.js';
import type { ParserContext } from '../parser-context.js';

/** What inversify records of a parameter or a property. */
interface Dependency {
  readonly kind: number;
  readonly value?: unknown;
  readonly name?: string | number | symbol;
  readonly optional?: boolean;
  readonly tags?: ReadonlyMap<unknown, unknown>;
  readonly isFromTypescriptParamType?: boolean;
}

interface ClassMetadata {
  readonly constructorArguments: readonly (Dependency | undefined)[];
  readonly properties: ReadonlyMap<string | symbol, Dependency>;
  readonly lifecycle: Partial<Record<`${'postConstruct' | 'preDestroy'}MethodNames`, Set<string | symbol>>>;
  readonly scope?: string;
}

export const KINDS = { multiInject: 0, inject: 1, unmanaged: 2 };

// inversify exports no reader. The keys are texts, so they also reach what another copy of it has recorded.
const metadataOf = (type: Class) =>
  Reflect.getOwnMetadata('@inversifyjs/core/classMetadataReflectKey', type) as ClassMetadata | undefined;

const isOutdated = (type: Class): boolean =>
  Reflect.getOwnMetadataKeys(type).some((key) => /^(inversify:|post_construct$|pre_destroy$)/.test(String(key))) ||
  'postConstructMethodName' in (metadataOf(type)?.lifecycle ?? {});

export const isInjectable = (type: Class): boolean =>
  Reflect.hasOwnMetadata('@inversifyjs/core/classIsInjectableFlagReflectKey', type) || isOutdated(type);

/** Those of the constructor that the class has, its own or an ancestor's. */
export function constructorDependencies(type: Class): ClassMetadata['constructorArguments'] {
  const recorded = (owner: Class) => metadataOf(owner)?.constructorArguments ?? [];
  return recorded(lineage(type).findLast((one) => recorded(one).length > 0 || declares(one, 'constructor')) ?? type);
}

/** Adds the scope, properties and lifecycle methods of a class that the container constructs. */
export function applyInversifyDecorators(definition: BeanDefinition, type: Class, context: ParserContext): void {
  const { location } = definition;
  if (lineage(type).some(isOutdated)) {
    return context.unsupported(location, `the version of inversify that decorates ${type.name}`, 'Use inversify 8.');
  }
  const all = lineage(type).flatMap((owner) => metadataOf(owner) ?? []);
  if (all.length === 0) return;
  const scope = metadataOf(type)?.scope;
  if (scope === 'Request') {
    context.unsupported(location, `@injectable('Request') on ${type.name}`, "Use 'Singleton' or 'Transient'.");
  }
  definition.prototype ??= scope === 'Transient';
  for (const [member, dependency] of [...new Map(all.flatMap(({ properties }) => [...properties]))].toReversed()) {
    if (dependency.kind === KINDS.unmanaged || isStated(definition, member)) continue;
    const point = { label: `${type.name}.${String(member)}`, name: String(member) };
    injectMember(definition, member, injectedValue(dependency, point, definition, context));
  }
  const methods = (key: keyof ClassMetadata['lifecycle']) => all.flatMap(({ lifecycle }) => [...lifecycle[key]!]);
  addFirstHooks(definition, 'init', methods('postConstructMethodNames'));
  addFirstHooks(definition, 'destroy', methods('preDestroyMethodNames'));
}

/** What `@inject` or `@multiInject` asks for. It depends on which beans there are, so it is settled once all are. */
export function injectedValue(
  dependency: Dependency,
  point: { label: string; name: string },
  owner: BeanDefinition,
  context: ParserContext,
): Value {
  const parts: Value[] = [];
  context.beforeLinking(() => parts.push(...(linksFor(dependency, point, owner, context) ?? [])));
  return composite(parts, owner.location, (beans) => (dependency.kind === KINDS.multiInject ? beans : beans[0]));
}

function linksFor(
  { kind, value, name: named, optional, tags }: Dependency,
  { label: target, name }: { label: string; name: string },
  owner: BeanDefinition,
  context: ParserContext,
): Value[] | void {
  const { registry, diagnostics } = context;
  const { location } = owner;
  const isMultiple = kind === KINDS.multiInject;
  if (tags?.size) return context.unsupported(location, `@tagged on ${target}`, 'Name the bean with @named.');
  if (isMultiple && named !== undefined) return context.unsupported(location, `@multiInject with @named on ${target}`);
  if (!isMultiple && kind !== KINDS.inject)
    return diagnostics.error(location, `${target} needs @inject or @multiInject`);

  const identifier = LazyServiceIdentifier.is(value) ? value.unwrap() : value;
  const [type, text] = [beanClass(identifier), textOf(identifier)];
  if (!type && !text) {
    const suggestion = 'If two modules import each other, write new LazyServiceIdentifier(() => TheClass).';
    return diagnostics.error(location, `${target} is injected by something that is no class and no name`, suggestion);
  }
  const expected = type ? kindOf(type) : kindNamed(text);
  const byName = type ? undefined : registry.find(text);
  if (isMultiple) {
    const beans = [...new Set([byName ?? owner, ...registry.candidates(expected)])].filter((bean) => bean !== owner);
    if (beans.length === 0 && !optional) {
      const message = `${target} gets an empty array: no bean is ${expected.description}`;
      diagnostics.warning(location, message, 'Add @optional() if that is meant.');
    }
    return beans.map((bean) => reference(nameOf(bean), location));
  }
  const isByType = type !== undefined || (!byName && registry.candidates(expected).some((bean) => bean !== owner));
  if (isByType && named === undefined) return [candidate({ target, name, expected, optional, location })];
  const wanted = named === undefined ? text : textOf(named);
  return optional && !registry.find(wanted) ? [] : [reference(wanted, location, isByType ? expected : undefined)];
}

function textOf(identifier: unknown): string {
  if (typeof identifier === 'symbol') return identifier.description ?? '';
  return typeof identifier === 'string' || typeof identifier === 'number' ? String(identifier) : '';
}
