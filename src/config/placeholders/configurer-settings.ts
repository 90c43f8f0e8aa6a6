import type { SourceLocation } from '../../common/diagnostic.js';
import { attributeOf, isElement, NAMESPACES, SHORTCUT_NAMESPACES } from '../element.js';
import type { ElementNode } from '../xml/node.js';

const CONFIGURER_CLASS = /^(org\.springframework\.[\w.]+\.)?(Property(Sources)?|Preferences)PlaceholderConfigurer$/;

/** The attributes whose bean property is not simply their name in camel case. */
const PROPERTY_NAMES = new Map([
  ['ignore-unresolvable', 'ignoreUnresolvablePlaceholders'],
  ['system-properties-mode', 'systemPropertiesModeName'],
]);

/** One setting of a configurer, whether an attribute, a `p:` shortcut or a `<property>` gave it. */
export interface Setting {
  /** The name of the bean property. */
  readonly name: string;
  readonly location: SourceLocation;
  readonly text?: string;
  readonly ref?: string;
  readonly element?: ElementNode;
}

export function isConfigurer(element: ElementNode): boolean {
  if (isElement(element, NAMESPACES.context, 'property-placeholder')) return true;
  const className = isElement(element, NAMESPACES.beans, 'bean') && attributeOf(element, 'class');
  return className ? CONFIGURER_CLASS.test(className.value.trim()) : false;
}

/** The settings of a configurer or of a bean that supplies properties, in either form. */
export function settingsOf(element: ElementNode): Setting[] {
  const isBean = isElement(element, NAMESPACES.beans, 'bean');
  const attributes = element.attributes
    .filter(({ namespace, name }) => (isBean ? namespace === SHORTCUT_NAMESPACES.p : name !== 'id' && name !== 'scope'))
    .filter(({ invalid }) => !invalid)
    .map(({ name, value, location }): Setting => {
      const property = PROPERTY_NAMES.get(name) ?? camelCase(name.replace(/-ref$/, ''));
      return { name: property, location, [name.endsWith('-ref') ? 'ref' : 'text']: value };
    });
  const properties = element.children.filter(({ name }) => name === 'property').flatMap(settingOfProperty);
  return [...attributes, ...properties];
}

function settingOfProperty(property: ElementNode): Setting[] {
  const name = attributeOf(property, 'name')?.value.trim();
  const element = property.children.find((child) => child.name !== 'description');
  const text = element?.name === 'value' ? element.text : attributeOf(property, 'value')?.value;
  const ref = element?.name === 'ref' ? element.attributes[0]?.value : attributeOf(property, 'ref')?.value;
  return name ? [{ name, location: property.location, text, ref, element }] : [];
}

function camelCase(name: string): string {
  return name.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());
}
