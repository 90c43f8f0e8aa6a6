import { didYouMean } from '../../common/near-miss.js';
import { attributeOf, NAMESPACES, type XmlAttribute, type XmlElement, attributeValue } from '../../config/element.js';
import { isScalar, reshape } from '../../kernel/classes/convert.js';
import { MIXED, type DeclaredType } from '../../kernel/classes/declared-type.js';
import type { Kind } from '../../kernel/kinds.js';
import { composite, constant, inner, reference, type Value } from '../../kernel/values.js';
import type { ParserContext } from '../parser-context.js';
import { type Text, textValue, type Target } from '../text-value.js';
import { declaredKind } from './declared-kind.js';

/** Gives `undefined` for what it has reported. */
type ValueReader = (element: XmlElement, target: Target, context: ParserContext) => Read | Promise<Read>;
type Read = Value | undefined;

const READERS: Readonly<Record<string, ValueReader>> = {
  value: (element, target, context) => textValue(textOf(element), withStatedType(target, element, 'type'), context),
  null: ({ location }) => constant(null, location),
  ref(element, target, context) {
    const name = beanName(element, context);
    return name && referenceTo(name, target, context);
  },
  idref(element, _, context) {
    const name = beanName(element, context);
    if (name) requireBean(name, context);
    return name && constant(name.value, name.location);
  },
  list: readCollection,
  array: readCollection,
  set: readCollection,
  map: readMap,
  props: readMap,
};

const textOf = ({ text, location, invalidText }: XmlElement): Text => ({ value: text, location, invalid: invalidText });

export const contentOf = ({ children }: XmlElement): XmlElement[] =>
  children.filter(({ name }) => name !== 'description');

/** Reads a value element, or an inner bean of any namespace. */
export async function readValue(element: XmlElement, target: Target, context: ParserContext): Promise<Read> {
  const isBeans = element.namespace === NAMESPACES.beans;
  const reader = isBeans ? READERS[element.name] : undefined;
  if (reader) return reader(element, target, context);
  const reported = context.diagnostics.all.length;
  const definition = await context.parse(element);
  if (definition) return reshaped(inner(definition, kindFor(target, context)), target);
  if (context.diagnostics.all.length === reported) {
    context.diagnostics.error(element.location, `<${element.tag}> defines no bean, so it cannot be a value`);
  }
  return undefined;
}

/** Reads the one value of an element such as `<property>`: its `value`, its `ref`, or its child. */
export async function readHolder(
  holder: XmlElement,
  target: Target,
  context: ParserContext,
  { text = 'value', ref = 'ref', children = contentOf(holder) } = {},
): Promise<Read> {
  const [literal, name] = [attributeOf(holder, text), attributeOf(holder, ref)];
  const [child] = children;
  const count = [literal, name, ...children].filter(Boolean).length;
  if (count !== 1) {
    const problem = count === 0 ? 'has no value' : 'has more than one value';
    const choices =
      holder.namespace === NAMESPACES.beans ? `${text}, ${ref} or a child element` : `${ref} or an inner bean`;
    context.diagnostics.error(holder.location, `${target.label} ${problem}`, `Give it one of ${choices}.`);
    return undefined;
  }
  if (literal) return textValue(literal, target, context);
  return name ? referenceTo(name, target, context) : child && readValue(child, target, context);
}

export async function readCollection(element: XmlElement, target: Target, context: ParserContext): Promise<Read> {
  if (!accepts(element, target, ['Map', 'Record'], context)) return undefined;
  const declared = { label: `an item of ${target.label}`, type: target.type?.element, isErased: target.isErased };
  const parts: Value[] = [];
  for (const child of contentOf(element)) {
    const part = await readValue(child, withStatedType(declared, element, 'value-type'), context);
    if (part) parts.push(part);
  }
  const combine = (items: unknown[]): unknown => reshape(element.name === 'set' ? new Set(items) : items, target.type);
  return composite(parts, element.location, combine);
}

/** Reads `<entry>` or `<prop>` children. A `<map>` is a Map and the rest a plain object, unless the target says. */
export async function readMap(element: XmlElement, target: Target, context: ParserContext): Promise<Read> {
  if (!accepts(element, target, ['Array', 'Set'], context)) return undefined;
  const isMap = isDeclared(target) ? target.type?.name === 'Map' : element.name === 'map';
  const { isErased } = target;
  const declaredKey = { label: `a key of ${target.label}`, type: target.type?.key, isErased: isErased && isMap };
  const key = withStatedType(declaredKey, element, 'key-type');
  const parts: Value[] = [];
  for (const entry of contentOf(element)) {
    const label = `entry "${attributeValue(entry, 'key') ?? ''}" of ${target.label}`;
    const item = withStatedType({ label, type: target.type?.element, isErased }, element, 'value-type');
    const pair = await readEntry(entry, key, withStatedType(item, entry, 'value-type'), context);
    if (pair[0] && pair[1]) parts.push(composite([pair[0], pair[1]], entry.location));
  }
  return composite(parts, element.location, (pairs) => {
    const entries = pairs as [string, unknown][];
    return isMap ? new Map(entries) : Object.fromEntries(entries);
  });
}

async function readEntry(entry: XmlElement, key: Target, item: Target, context: ParserContext): Promise<Read[]> {
  const keys = entry.children.filter(({ name }) => name === 'key').flatMap(contentOf);
  const children = contentOf(entry).filter(({ name }) => name !== 'key');
  return [
    await readHolder(entry, key, context, { text: 'key', ref: 'key-ref', children: keys }),
    entry.name === 'prop'
      ? textValue({ ...textOf(entry), value: entry.text.trim() }, item, context)
      : await readHolder(entry, item, context, { ref: 'value-ref', children }),
  ];
}

function accepts(element: XmlElement, target: Target, misfits: string[], { diagnostics }: ParserContext): boolean {
  const { label, type, expected } = target;
  if (!expected && !isScalar(type) && !misfits.includes(type?.name ?? '')) return true;
  const needed = expected?.description ?? `a value of type ${type?.name}`;
  diagnostics.error(element.location, `${label} needs ${needed}, not <${element.tag}>`);
  return false;
}

/** A stated type serves where the class declares none. */
export function withStatedType(target: Target, element: XmlElement, attribute: string): Target {
  return isDeclared(target) ? target : { ...target, type: statedType(element, attribute) ?? target.type };
}

function isDeclared({ type }: Target): boolean {
  return type !== undefined && type.name !== MIXED;
}

function referenceTo({ value, location, invalid }: XmlAttribute, target: Target, context: ParserContext): Read {
  return invalid ? undefined : reshaped(reference(value.trim(), location, kindFor(target, context)), target);
}

function kindFor({ expected, type }: Target, context: ParserContext): Kind | undefined {
  return expected ?? declaredKind(type, context);
}

function reshaped(link: Value, { type }: Target): Value {
  const isCollection = ['Array', 'Set', 'Map', 'Record'].includes(type?.name ?? '');
  return isCollection ? composite([link], link.location, ([bean]) => reshape(bean, type)) : link;
}

function beanName(element: XmlElement, context: ParserContext): XmlAttribute | undefined {
  const name = attributeOf(element, 'bean') ?? attributeOf(element, 'local');
  if (name) return name;
  if (attributeOf(element, 'parent')) context.unsupported(element.location, 'a reference to a parent context');
  else context.diagnostics.error(element.location, `<${element.tag}> needs the attribute bean`);
  return undefined;
}

/** Reports, once all beans are known, if none has that name. */
export function requireBean({ value, location, invalid }: XmlAttribute, context: ParserContext): void {
  context.afterDefinitions(() => {
    if (invalid || context.registry.find(value)) return;
    const suggestion = didYouMean(value, context.registry.names());
    context.diagnostics.error(location, `there is no bean named "${value}"`, suggestion);
  });
}

const JAVA_TYPES: readonly (readonly [RegExp, string])[] = [
  [/^(int|integer|long|short|byte|float|double|number)$/i, 'number'],
  [/^(string|char|character)$/i, 'string'],
  [/^boolean$/i, 'boolean'],
  [/^(bigint|BigInteger)$/, 'bigint'],
  [/^(List|Collection)$|\[]$/, 'Array'],
  [/^Properties$/, 'Record'],
];

/** The type that an attribute such as `value-type="java.lang.Integer"` states, in Java's words or TypeScript's. */
export function statedType(element: XmlElement, attribute: string): DeclaredType | undefined {
  const name = attributeValue(element, attribute)
    ?.trim()
    .replace(/^.*[.#]/, '');
  if (!name || name === 'Object') return undefined;
  return { name: JAVA_TYPES.find(([pattern]) => pattern.test(name))?.[1] ?? name };
}
