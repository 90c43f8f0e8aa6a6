import type { Class } from '../../common/decorators.js';
import { attributeOf, NAMESPACES, type XmlElement, attributeValue } from '../../config/element.js';
import { beanDefinition, brokenDefinition, type BeanDefinition } from '../../kernel/definition.js';
import { composite, constant, reference, type Value } from '../../kernel/values.js';
import { JAVA_CONSTANTS } from '../beans/java-classes.js';
import { readCollection, readMap } from '../beans/values.js';
import type { ElementParser, Namespace } from '../namespace.js';
import type { ParserContext } from '../parser-context.js';

export const utilNamespace: Namespace = {
  uri: NAMESPACES.util,
  elements: {
    list: collection(Array, readCollection),
    set: collection(Set, readCollection),
    map: collection(Map, readMap),
    properties: parseProperties,
    constant: parseConstant,
    'property-path': parsePropertyPath,
  },
};

/** A bean that is a value. */
function valueBean(element: XmlElement, value: Value | undefined, type?: Class): BeanDefinition {
  if (!value) return brokenDefinition(element.location);
  const prototype = attributeValue(element, 'scope') === 'prototype';
  return beanDefinition({ location: element.location, type, prototype, inputs: [value], create: ([bean]) => bean });
}

function collection(type: Class, read: typeof readMap): ElementParser {
  return async (element, context) => {
    const javaClass = attributeOf(element, `${element.name}-class`);
    if (javaClass && /Tree|Sorted|SkipList/.test(javaClass.value)) {
      context.unsupported(
        javaClass.location,
        `a sorted ${element.name}`,
        `Write it in order, without ${javaClass.name}.`,
      );
    } else if (javaClass) context.ignored(javaClass.location, javaClass.name, `the bean is a JavaScript ${type.name}`);
    return valueBean(element, await read(element, { label: `<${element.tag}>` }, context), type);
  };
}

async function parseProperties(element: XmlElement, context: ParserContext): Promise<BeanDefinition> {
  const location = attributeOf(element, 'location');
  const ignoreMissing = attributeValue(element, 'ignore-resource-not-found') === 'true';
  const localOverride = attributeValue(element, 'local-override') === 'true';
  const fromFiles = Object.fromEntries(
    location && !location.invalid
      ? context.configuration.readProperties(location.value, location.location, { ignoreMissing })
      : [],
  );
  const local = await readMap(element, { label: `<${element.tag}>` }, context);
  const combine = ([own]: unknown[]): object =>
    localOverride ? { ...fromFiles, ...(own as object) } : { ...(own as object), ...fromFiles };
  return valueBean(element, local && composite([local], element.location, combine));
}

async function parseConstant(element: XmlElement, context: ParserContext): Promise<BeanDefinition> {
  const path = attributeOf(element, 'static-field');
  if (!path || path.invalid) return valueBean(element, undefined);
  if (JAVA_CONSTANTS.has(path.value))
    return valueBean(element, constant(JAVA_CONSTANTS.get(path.value), path.location));
  const [, owner, field = ''] = /^(.+)\.([^.]+)$/.exec(path.value) ?? [];
  if (owner === undefined)
    context.diagnostics.error(path.location, 'static-field must be a class and a field, as in Limits.MAX');
  const found = owner === undefined ? undefined : await context.reporting(context.classes.find(owner), path.location);
  const holder = Object(found?.value) as Record<string, unknown>;
  if (found && !(field in holder)) context.diagnostics.error(path.location, `${owner} has no static field "${field}"`);
  if (!(field in holder)) return valueBean(element, undefined);
  // It may be a getter, which checking a unit must not call.
  return beanDefinition({ location: element.location, create: () => holder[field] });
}

function parsePropertyPath(element: XmlElement): BeanDefinition {
  const path = attributeOf(element, 'path');
  if (!path || path.invalid) return valueBean(element, undefined);
  const [name = '', ...members] = path.value.split('.');
  const follow = (owner: unknown, member: string): unknown => {
    if (!(member in Object(owner))) throw new TypeError(`${path.value} has no "${member}"`);
    return (owner as Record<string, unknown>)[member];
  };
  return valueBean(
    element,
    composite([reference(name, path.location)], path.location, ([bean]) => members.reduce(follow, bean)),
  );
}
