import type { Class } from '../../common/decorators.js';
import { didYouMean } from '../../common/near-miss.js';
import { attributeOf, type XmlAttribute, type XmlElement } from '../../config/element.js';
import { hasUnknownName } from '../../kernel/classes/convert.js';
import { membersOf } from '../../kernel/classes/members.js';
import { hasProperty, isWritable, propertyNames, propertyType, setProperty } from '../../kernel/classes/properties.js';
import { type BeanDefinition, errorAt } from '../../kernel/definition.js';
import type { Value } from '../../kernel/values.js';
import type { ParserContext } from '../parser-context.js';
import { convertFor, type Target } from '../text-value.js';
import { childrenNamed } from './bean-source.js';
import { contentOf, readHolder } from './values.js';

/** Turns each `<property>` into an injection. */
export async function readProperties(
  bean: XmlElement,
  definition: BeanDefinition,
  context: ParserContext,
): Promise<void> {
  const { type } = definition;
  const seen = new Set<string>();
  for (const property of childrenNamed(bean, 'property')) {
    const attribute = attributeOf(property, 'name');
    if (!attribute || attribute.invalid) continue;
    const { value: name, location } = attribute;
    if (seen.has(name)) context.diagnostics.error(location, `property "${name}" is set twice`);
    seen.add(name);
    if (name.split('.').some((part) => ['__proto__', 'constructor', 'prototype'].includes(part))) {
      context.diagnostics.error(location, `"${name}" cannot be set as a property`);
    } else if (type && !name.includes('.')) checkProperty(type, attribute, context);

    const declared = type && propertyType(type, name);
    // Plain text without a type is judged later, when the bean shows its initial value.
    const isJudgedNow = declared !== undefined || contentOf(property).some((child) => child.name !== 'value');
    const target = {
      label: type ? `${type.name}.${name}` : `property ${name}`,
      type: declared,
      isErased: isJudgedNow && context.classes.isErased(type),
    };
    const value = await readHolder(property, target, context);
    if (!value) continue;
    const convertsLate = isUntypedText(property, value, target, context);
    definition.injections.push({
      value,
      property: name,
      allowsCycle: true,
      apply: (instance, given) => setPath(instance, attribute, given, convertsLate, context),
    });
  }
}

function isUntypedText(property: XmlElement, value: Value, { type }: Target, { classes }: ParserContext): boolean {
  if (value.form !== 'constant' || typeof value.value !== 'string') return false;
  const isStated = contentOf(property).some((child) => attributeOf(child, 'type'));
  return !isStated && (!type || hasUnknownName(classes.spellOut(type)));
}

function checkProperty(type: Class, { value: name, location }: XmlAttribute, { diagnostics }: ParserContext): void {
  if (hasProperty(type, name)) return;
  if (!isWritable(type, name)) return diagnostics.error(location, `${type.name}.${name} has a getter and no setter`);
  const names = propertyNames(type);
  const meant = didYouMean(name, names);
  const message = `${type.name} has no property "${name}"`;
  // JavaScript need not declare a field, so there a name that is unknown may still be right.
  if (!membersOf(type).complete) return meant === undefined ? undefined : diagnostics.warning(location, message, meant);
  const listed = names.length > 0 ? `Its properties are ${names.join(', ')}.` : undefined;
  diagnostics.error(location, message, meant ?? listed);
}

/** Sets `name` or `outer.name`. Text whose target was not known in advance is converted now. */
function setPath(
  bean: object,
  { value: path, location }: XmlAttribute,
  value: unknown,
  convertsLate: boolean,
  context: ParserContext,
): unknown {
  const outer = path.split('.');
  const name = outer.pop() ?? path;
  let owner: unknown = bean;
  for (const member of outer) owner = (owner as Record<string, unknown> | undefined)?.[member];
  if (!(owner instanceof Object))
    throw errorAt(location, `property "${path}" cannot be set: what holds it is not an object`);
  return setProperty(
    owner,
    name,
    convertsLate ? convertFor(owner, name, { value: value as string, location }, context) : value,
  );
}
