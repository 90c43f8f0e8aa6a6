import { attributeOf, beansDefault, type XmlAttribute, type XmlElement, attributeValue } from '../../config/element.js';
import { isScalar } from '../../kernel/classes/convert.js';
import { propertyNames, propertyType, setProperty } from '../../kernel/classes/properties.js';
import type { BeanDefinition } from '../../kernel/definition.js';
import { kindNamed } from '../../kernel/kinds.js';
import { candidate } from '../../kernel/values.js';
import { childrenNamed, namesOf, splitNames } from './bean-source.js';

/** An attribute of a bean, or else its `default-…` on the `<beans>` around. */
export function withDefault(bean: XmlElement, name: string): XmlAttribute | undefined {
  const own = attributeOf(bean, name);
  return own && own.value !== 'default' ? own : beansDefault(bean, `default-${name}`);
}

export function autowireMode(bean: XmlElement): string | undefined {
  return withDefault(bean, 'autowire')?.value;
}

export function isAutowireCandidate(bean: XmlElement): boolean {
  const own = attributeValue(bean, 'autowire-candidate') ?? 'default';
  if (own !== 'default') return own === 'true';
  const patterns = splitNames(beansDefault(bean, 'default-autowire-candidates'));
  const matches = (pattern: string): boolean => {
    const source = pattern.replace(/[^\w*]/g, '\\$&').replaceAll('*', '.*');
    return new RegExp(`^${source}$`).test(namesOf(bean)[0] ?? '');
  };
  return patterns.length === 0 || patterns.some(matches);
}

/** For `autowire="byName"` and `"byType"`: fills each property that is not set and for which there is a bean. */
export function autowireProperties(bean: XmlElement, definition: BeanDefinition): void {
  const { type, location } = definition;
  const mode = autowireMode(bean);
  if (!type || (mode !== 'byName' && mode !== 'byType')) return;
  const stated = childrenNamed(bean, 'property').map((property) => attributeValue(property, 'name'));
  for (const name of new Set(propertyNames(type))) {
    const declared = propertyType(type, name);
    if (stated.includes(name) || isScalar(declared) || (mode === 'byType' && !declared)) continue;
    const wanted = mode === 'byName' ? { name } : { expected: declared && kindNamed(declared.name) };
    definition.injections.push({
      value: candidate({ ...wanted, target: `${type.name}.${name}`, optional: true, location }),
      allowsCycle: true,
      apply: (instance, value) => (value === undefined ? undefined : setProperty(instance, name, value)),
    });
  }
}
