import type { Class } from '../../common/decorators.js';
import type { SourceLocation } from '../../common/diagnostic.js';
import { beansDefault, type XmlElement } from '../../config/element.js';
import { beanDefinition } from '../../kernel/definition.js';
import { reference } from '../../kernel/values.js';
import { topLevelBeans } from '../beans/bean-source.js';
import { addConventionalMethods, readLifecycleMethods } from '../beans/lifecycle-methods.js';
import { perUnit } from '../namespace.js';
import type { ParserContext } from '../parser-context.js';
import { autowiredConstructor } from './autowiring.js';
import { components } from './decorators.js';
import { applyInversifyDecorators } from './inversify.js';

const scanned = perUnit(() => new Set<Class>());

/** Defines a bean for a class, unless an earlier scan has found it. */
export function addComponent(type: Class, location: SourceLocation, scan: XmlElement, context: ParserContext): void {
  if (scanned(context).has(type)) return;
  scanned(context).add(type);
  const { name = defaultName(type), scope, lazy, primary, dependsOn = [] } = components.own(type) ?? {};
  if (scope !== undefined && !['singleton', 'prototype'].includes(scope)) {
    context.diagnostics.error(location, `the scope of ${type.name} must be singleton or prototype, not "${scope}"`);
  }
  const definition = beanDefinition({
    names: [name],
    location,
    type,
    dependsOn: [dependsOn].flat().map((other) => reference(other, location)),
    prototype: scope && scope === 'prototype',
    lazy: lazy ?? beansDefault(scan, 'default-lazy-init')?.value === 'true',
    primary,
  });
  // As in Spring, a <bean> of the same name and class takes the place of the scanned one, wherever it is written.
  if (topLevelBeans(context).has(name)) {
    context.afterDefinitions(() => context.registry.find(name)?.type === type || register(), { early: true });
  } else register();

  function register(): void {
    definition.inputs = autowiredConstructor(definition, type, context);
    readLifecycleMethods(scan, definition, context);
    addConventionalMethods(definition);
    applyInversifyDecorators(definition, type, context);
    context.registry.add(definition);
  }
}

/** `OrderService` is `orderService`, and `URLFetcher` stays as it is. */
function defaultName({ name }: Class): string {
  return /^[A-Z]{2}/.test(name) ? name : name.charAt(0).toLowerCase() + name.slice(1);
}
