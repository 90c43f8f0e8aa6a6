import { didYouMean } from '../../common/near-miss.js';
import {
  attributeOf,
  beansDefault,
  isElement,
  NAMESPACES,
  SHORTCUT_NAMESPACES,
  type XmlAttribute,
  type XmlElement,
  attributeValue,
  camelCase,
} from '../../config/element.js';
import { perUnit } from '../namespace.js';
import type { ParserContext } from '../parser-context.js';
import { contentOf } from './values.js';

const MOST_ANCESTORS = 100;
const INHERITED = ['class', 'scope', 'init-method', 'destroy-method', 'factory-method', 'factory-bean'];

export function splitNames(attribute: XmlAttribute | undefined): string[] {
  return attribute?.invalid ? [] : (attribute?.value.split(/[\s,;]+/).filter(Boolean) ?? []);
}

export function namesOf(element: XmlElement): string[] {
  const id = attributeValue(element, 'id');
  return [...(id ? [id] : []), ...splitNames(attributeOf(element, 'name'))];
}

export function childrenNamed({ children }: XmlElement, name: string): XmlElement[] {
  return children.filter((child) => isElement(child, NAMESPACES.beans, name));
}

/** A `<bean>` as if it were written in full: shortcuts spelt out, and all that it inherits copied in. */
export function expandBean(element: XmlElement, context: ParserContext): XmlElement | undefined {
  const chain = new Set([element]);
  for (const child of chain) {
    const name = attributeOf(child, 'parent');
    if (!name) break;
    if (chain.size > MOST_ANCESTORS) {
      context.diagnostics.error(element.location, `this bean has more than ${MOST_ANCESTORS} ancestors`);
      return undefined;
    }
    const beans = topLevelBeans(context);
    const parent = beans.get(name.value);
    if (parent && !chain.has(parent)) {
      chain.add(parent);
      continue;
    }
    const path = [...chain, ...(parent ? [parent] : [])].map((bean) => namesOf(bean)[0] ?? '(inner bean)').join(' -> ');
    const message = parent ? `circular parents: ${path}` : `there is no <bean> named "${name.value}" to be the parent`;
    if (!name.invalid)
      context.diagnostics.error(name.location, message, parent ? undefined : didYouMean(name.value, beans.keys()));
    return undefined;
  }
  return [...chain].map(withoutShortcuts).reduceRight(inherit);
}

export const topLevelBeans = perUnit((context): Map<string, XmlElement> => {
  const named = (name: string) =>
    context.configuration.elements.filter((top) => isElement(top, NAMESPACES.beans, name));
  const index = new Map(named('bean').flatMap((bean) => namesOf(bean).map((name) => [name, bean] as const)));
  for (const alias of named('alias')) {
    const bean = index.get(attributeValue(alias, 'name') ?? '');
    if (bean) index.set(attributeValue(alias, 'alias') ?? '', bean);
  }
  return index;
});

function withoutShortcuts(element: XmlElement): XmlElement {
  const spelt = element.attributes.flatMap((shortcut): XmlElement[] => {
    const isProperty = shortcut.namespace === SHORTCUT_NAMESPACES.p;
    if (!isProperty && shortcut.namespace !== SHORTCUT_NAMESPACES.c) return [];
    const { location } = shortcut;
    const key = camelCase(shortcut.name.replace(/-ref$/, ''));
    const index = isProperty ? undefined : /^_(\d+)$/.exec(key)?.[1];
    const attributes = [
      { namespace: '', name: index === undefined ? 'name' : 'index', value: index ?? key, location },
      { ...shortcut, namespace: '', name: shortcut.name.endsWith('-ref') ? 'ref' : 'value' },
    ];
    const name = isProperty ? 'property' : 'constructor-arg';
    return [{ namespace: NAMESPACES.beans, name, tag: name, attributes, children: [], text: '', location }];
  });
  return spelt.length === 0 ? element : { ...element, children: [...spelt, ...element.children] };
}

function inherit(parent: XmlElement, child: XmlElement): XmlElement {
  const inherited = parent.attributes.filter(({ name }) => INHERITED.includes(name) && !attributeOf(child, name));
  const children = [...parent.children];
  const replaced = new Set<number>();
  for (const own of child.children) {
    const key = keyOf(own);
    const at = key === undefined ? -1 : parent.children.findIndex((other) => keyOf(other) === key);
    const overridden = replaced.has(at) ? undefined : children[at];
    if (overridden) children[at] = merged(overridden, own, child);
    else children.push(own);
    replaced.add(at);
  }
  return { ...child, attributes: [...child.attributes, ...inherited], children };
}

function keyOf(setting: XmlElement): string | undefined {
  const key = attributeOf(setting, 'index') ?? attributeOf(setting, 'name');
  return key && `${setting.name} ${key.value}`;
}

/** With `merge="true"`, a collection adds to the parent's. */
function merged(overridden: XmlElement, own: XmlElement, bean: XmlElement): XmlElement {
  const [[before], [after]] = [contentOf(overridden), contentOf(own)];
  if (!after || before?.name !== after.name || !/^(list|array|set|map|props)$/.test(after.name)) return own;
  const stated = attributeOf(after, 'merge');
  const merge = stated && stated.value !== 'default' ? stated : beansDefault(bean, 'default-merge');
  if (merge?.value !== 'true') return own;
  return { ...own, children: [{ ...after, children: [...before.children, ...after.children] }] };
}
