import { type Diagnostics, attempt, Problem, type SourceLocation } from '../../common/diagnostic.js';
import { didYouMean } from '../../common/near-miss.js';
import { attributeOf, isElement, NAMESPACES, SHORTCUT_NAMESPACES, camelCase, attributeValue } from '../element.js';
import type { ElementNode } from '../xml/node.js';
import type { Placeholders } from './placeholders.js';
import { parseProperties, readPropertiesAt } from './properties-files.js';

/** What one placeholder configurer contributes. */
export interface Configurer {
  readonly values: Map<string, string>;
  readonly order: number;
  readonly ignoresUnset: boolean;
}

interface ConfigurerContext {
  /** The unit's top-level elements, among which references are looked up. */
  readonly elements: readonly ElementNode[];
  /** For the placeholders in the configurer's own settings. */
  readonly placeholders: Placeholders;
  readonly root: string;
  readonly diagnostics: Diagnostics;
  /** Collects the elements that serve only as sources of values, and are not to become beans. */
  readonly consumed: Set<ElementNode>;
}

const FLAGS = ['ignoreResourceNotFound', 'ignoreUnresolvablePlaceholders', 'localOverride', 'trimValues'] as const;
/** Settings that are accepted only with the value that describes what happens anyway. */
const FIXED = new Map([
  ['placeholderPrefix', '${'],
  ['placeholderSuffix', '}'],
  ['valueSeparator', ':'],
  ['nullValue', undefined],
]);
/** Settings that would rank the command line or the environment lower, unless they have such a value. */
const PRECEDENCE = new Map([
  ['systemPropertiesModeName', /OVERRIDE$|^ENVIRONMENT$/],
  ['systemPropertiesMode', /^2$/],
  ['searchSystemEnvironment', /^true$/],
]);
const OTHERS = ['location', 'locations', 'properties', 'propertiesArray', 'fileEncoding', 'order'];
const SETTINGS: readonly string[] = [...FLAGS, ...FIXED.keys(), ...PRECEDENCE.keys(), ...OTHERS];

/** Reads a configurer, a `<util:properties>` or a `PropertiesFactoryBean`, which share their settings. */
export function readConfigurer(element: ElementNode, context: ConfigurerContext): Configurer {
  const { placeholders, diagnostics, root } = context;
  const settings = settingsOf(element).filter((setting) => isUsable(setting, diagnostics));
  const named = (...names: string[]): Setting[] => settings.filter(({ name }) => names.includes(name));

  function scalar(name: string, pattern = /./, expected = 'a text'): string | undefined {
    const [setting] = named(name);
    const text = setting && placeholders.resolve(setting.text ?? '', setting.location)?.trim();
    if (text === undefined || pattern.test(text)) return text;
    diagnostics.error(setting!.location, `"${name}" must be ${expected}`);
    return undefined;
  }
  const [ignoreMissing, ignoresUnset = false, localOverride, trimValues] = FLAGS.map((name) =>
    /^(true|1)$/i.test(scalar(name, /^(true|false|1|0)$/i, 'true or false') ?? ''),
  );
  const options = { root, diagnostics, ignoreMissing, encoding: scalar('fileEncoding') };

  const fromFiles = named('location', 'locations').flatMap((setting) =>
    (attempt(diagnostics, setting.location, () => itemsOf(setting, context)) ?? []).flatMap(({ text, location }) => {
      if (text === undefined) diagnostics.error(location, 'a location must be text', 'Write <value>…</value>.');
      return [...readPropertiesAt(placeholders.resolve(text ?? '', location) ?? '', location, options)];
    }),
  );
  const local = [
    ...pairsOf(element),
    ...named('properties', 'propertiesArray').flatMap(
      (setting) =>
        attempt(diagnostics, setting.location, () =>
          itemsOf(setting, context).flatMap((item) => [...propertiesOf(item, element, context)]),
        ) ?? [],
    ),
  ];
  const pairs = localOverride ? [...fromFiles, ...local] : [...local, ...fromFiles];
  return {
    values: new Map(trimValues ? pairs.map(([key, value]) => [key, value.trim()]) : pairs),
    order: Number(scalar('order', /^[+-]?\d+$/, 'a whole number') ?? Number.MAX_SAFE_INTEGER),
    ignoresUnset,
  };
}

function isUsable({ name, text = '', location }: Setting, diagnostics: Diagnostics): boolean {
  if (!SETTINGS.includes(name)) {
    diagnostics.error(location, `a placeholder configurer has no property "${name}"`, didYouMean(name, SETTINGS));
  } else if (FIXED.has(name) && FIXED.get(name) !== text) {
    diagnostics.error(location, `"${name}" is not implemented`, 'Remove it, and write placeholders as ${key:default}.');
  } else if (PRECEDENCE.get(name)?.test(text.trim()) === false) {
    diagnostics.warning(location, `"${name}" has no effect: -D and the environment always win over the unit's values`);
  }
  return SETTINGS.includes(name);
}

/** A setting with its reference followed, as a list if it is one. */
function itemsOf(setting: Setting, { elements }: ConfigurerContext): Setting[] {
  const ref = setting.ref?.trim();
  const element = ref === undefined ? setting.element : elements.find((each) => idOf(each) === ref);
  if (ref !== undefined && !element) {
    const ids = elements.flatMap((each) => idOf(each) ?? []);
    throw new Problem(`no bean is named "${ref}"`, didYouMean(ref, ids));
  }
  if (!element || !['list', 'array', 'set'].includes(element.name)) return [{ ...setting, element }];
  return element.children
    .filter(({ name }) => name !== 'description')
    .map((item) => ({
      name: setting.name,
      location: item.location,
      text: item.name === 'value' ? item.text : undefined,
      element: item.name === 'ref' ? elements.find((each) => idOf(each) === item.attributes[0]?.value) : item,
    }));
}

function propertiesOf(
  { text, element }: Setting,
  user: ElementNode,
  context: ConfigurerContext,
): Iterable<[string, string]> {
  if (text !== undefined) return parseProperties(text, context.diagnostics, () => user.location);
  if (element?.name === 'props' || element?.name === 'map') return pairsOf(element);
  const isFactory = element && attributeValue(element, 'class')?.endsWith('.PropertiesFactoryBean');
  if (element && (isFactory || isElement(element, NAMESPACES.util, 'properties'))) {
    if (isFactory) context.consumed.add(element);
    // A bean that is being read cannot be referred to again, which ends any cycle.
    const elements = context.elements.filter((each) => each !== user && each !== element);
    return readConfigurer(element, { ...context, elements }).values;
  }
  throw new Problem('placeholder values are read before any bean exists', 'Give <props>, or a <util:properties>.');
}

function pairsOf(holder: ElementNode): [string, string][] {
  return holder.children.flatMap((child): [string, string][] => {
    const key = attributeValue(child, 'key');
    if (key === undefined || !['prop', 'entry'].includes(child.name)) return [];
    return [[key, attributeValue(child, 'value') ?? (child.children[0] ?? child).text.trim()]];
  });
}

function idOf(element: ElementNode): string | undefined {
  return (attributeOf(element, 'id') ?? attributeOf(element, 'name'))?.value.trim();
}

const CONFIGURER_CLASS = /^(org\.springframework\.[\w.]+\.)?(Property(Sources)?|Preferences)PlaceholderConfigurer$/;

/** The attributes whose bean property is not simply their name in camel case. */
const PROPERTY_NAMES = new Map([
  ['ignore-unresolvable', 'ignoreUnresolvablePlaceholders'],
  ['system-properties-mode', 'systemPropertiesModeName'],
]);

/** One setting of a configurer, whether an attribute, a `p:` shortcut or a `<property>` gave it. */
interface Setting {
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
  const name = attributeValue(property, 'name')?.trim();
  const element = property.children.find((child) => child.name !== 'description');
  const text = element?.name === 'value' ? element.text : attributeValue(property, 'value');
  const ref = element?.name === 'ref' ? element.attributes[0]?.value : attributeValue(property, 'ref');
  return name ? [{ name, location: property.location, text, ref, element }] : [];
}
