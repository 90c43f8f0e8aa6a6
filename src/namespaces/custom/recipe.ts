import { messageOf, SpaceUnitError } from '../../common/errors.js';
import { checkOptionNames } from '../../common/options.js';
import { attributeOf, type XmlElement } from '../../config/element.js';
import { isClass } from '../../kernel/classes/class-finder.js';
import { hasMethod } from '../../kernel/classes/members.js';
import { propertyType, setProperty } from '../../kernel/classes/properties.js';
import { beanDefinition, brokenDefinition, type BeanDefinition } from '../../kernel/definition.js';
import { kindOf } from '../../kernel/kinds.js';
import { methodHook } from '../../kernel/member-hooks.js';
import { composite, constant, reference, type Value } from '../../kernel/values.js';
import { addConventionalMethods } from '../beans/lifecycle-methods.js';
import { readValue } from '../beans/values.js';
import { constructorParameters, decoratedArgument } from '../context/autowiring.js';
import { applyInversifyDecorators } from '../context/inversify.js';
import type { ElementParser } from '../namespace.js';
import type { ParserContext } from '../parser-context.js';
import { textValue, type Target } from '../text-value.js';
import type { BeanRecipe, CustomElement, CustomNamespace } from './custom-namespace.js';

/** What a user's parser holds in place of a bean that does not exist yet. */
class DeferredValue {
  constructor(readonly value: Value | undefined) {}
}

/** Fits a user's parser into the table of a namespace. */
export function recipeParser(parse: CustomNamespace['elements'][string]): ElementParser {
  return async (element, context) => {
    if (hasReportedValue(element)) return brokenDefinition(element.location);
    try {
      const recipe = await parse(viewOf(element, context));
      return recipe && define(recipe, element, context);
    } catch (error) {
      context.diagnostics.error(element.location, `<${element.tag}>: ${messageOf(error)}`);
      return brokenDefinition(element.location);
    }
  };
}

function hasReportedValue({ attributes, children }: XmlElement): boolean {
  return attributes.some(({ invalid }) => invalid) || children.some(hasReportedValue);
}

function viewOf(element: XmlElement, context: ParserContext): CustomElement {
  const placeOf = (attribute = '') => (attributeOf(element, attribute) ?? element).location;
  return {
    name: element.name,
    attributes: Object.fromEntries(element.attributes.map(({ name, value }) => [name, value])),
    text: element.text,
    children: element.children.map((child) => viewOf(child, context)),
    ref(attribute, type) {
      const name = attributeOf(element, attribute);
      return name && new DeferredValue(reference(name.value, name.location, type && kindOf(type)));
    },
    value: async () => new DeferredValue(await readValue(element, { label: `<${element.tag}>` }, context)),
    error: (message, attribute) => context.diagnostics.error(placeOf(attribute), message),
    warning: (message, attribute) => context.diagnostics.warning(placeOf(attribute), message),
  };
}

function define(recipe: BeanRecipe, { location }: XmlElement, context: ParserContext): BeanDefinition {
  const { type, args = [], properties = {} } = recipe;
  if (!isClass(type)) throw new SpaceUnitError('its parser must return a recipe whose type is a class');
  checkOptionNames(recipe, ['type', 'args', 'properties', 'initMethod', 'destroyMethod']);
  const valueOf = (given: unknown, target?: Target): Value => {
    if (given instanceof DeferredValue) return given.value ?? constant(undefined, location);
    if (Array.isArray(given)) return composite(given.map(itemOf), location);
    if (given instanceof Object && Object.getPrototypeOf(given) === Object.prototype) {
      return composite([valueOf(Object.entries(given))], location, ([entries]) =>
        Object.fromEntries(entries as [string, unknown][]),
      );
    }
    const converted =
      typeof given === 'string' && target ? textValue({ value: given, location }, target, context) : undefined;
    return converted ?? constant(given, location);
  };

  const itemOf = (item: unknown): Value => valueOf(item);

  const parameters = constructorParameters(type);
  const definition = beanDefinition({
    location,
    type,
    inputs: args.map((given, at) =>
      valueOf(given, { label: `argument ${at} of ${type.name}'s constructor`, type: parameters[at]?.type }),
    ),
  });
  for (const [property, given] of Object.entries(properties)) {
    if (given === undefined) continue;
    const value = valueOf(given, { label: `${type.name}.${property}`, type: propertyType(type, property) });
    definition.injections.push({ property, value, apply: (bean, resolved) => setProperty(bean, property, resolved) });
  }
  for (const phase of ['init', 'destroy'] as const) {
    const method = recipe[`${phase}Method`];
    if (method === undefined) continue;
    if (!hasMethod(type, method)) throw new SpaceUnitError(`${type.name} has no method ${method}()`);
    definition.lifecycles.push(methodHook(phase, method));
  }
  for (const [at, { rest }] of parameters.entries()) {
    if (!rest) definition.inputs[at] ??= decoratedArgument(definition, type, at, context) ?? valueOf(undefined);
  }
  addConventionalMethods(definition);
  applyInversifyDecorators(definition, type, context);
  return definition;
}
