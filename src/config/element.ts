import type { SourceLocation } from '../common/diagnostic.js';

/** The namespaces that spaceunit has a schema for, by their usual prefix. */
export const NAMESPACES = {
  beans: 'http://www.springframework.org/schema/beans',
  context: 'http://www.springframework.org/schema/context',
  util: 'http://www.springframework.org/schema/util',
  tx: 'http://www.springframework.org/schema/tx',
  'os-core': 'http://www.openspaces.org/schema/core',
  'os-events': 'http://www.openspaces.org/schema/events',
  'os-archive': 'http://www.openspaces.org/schema/archive',
  'archive-cassandra': 'http://www.openspaces.org/schema/archive-cassandra',
  'os-remoting': 'http://www.openspaces.org/schema/remoting',
  'os-sla': 'http://www.openspaces.org/schema/sla',
} as const;

/** The shortcuts `p:name="value"` and `c:name="value"`, whose attribute names are free. */
export const SHORTCUT_NAMESPACES = {
  p: 'http://www.springframework.org/schema/p',
  c: 'http://www.springframework.org/schema/c',
} as const;

export interface XmlAttribute {
  /** The namespace URI; empty for an attribute without a prefix. */
  readonly namespace: string;
  /** The name without its prefix. */
  readonly name: string;
  /** The value, with placeholders resolved. A boolean reads `true` or `false`, and a number has no blanks around it. */
  readonly value: string;
  readonly location: SourceLocation;
  /** The value has been reported as an error, or holds a placeholder without a value. Do not report it again. */
  readonly invalid?: boolean;
}

export interface XmlElement {
  /** The namespace URI. */
  readonly namespace: string;
  /** The name without its prefix. */
  readonly name: string;
  /** The name as the file spells it, for messages. */
  readonly tag: string;
  /** What the file states, without `xmlns` and `xsi:` attributes. A schema's defaults are not filled in. */
  readonly attributes: readonly XmlAttribute[];
  readonly children: readonly XmlElement[];
  /** The element's own text and CDATA, untrimmed, with placeholders resolved. */
  readonly text: string;
  /** The text holds a placeholder without a value, or an expression, and has been reported. */
  readonly invalidText?: boolean;
  /** For a top-level element, the `<beans>` that holds it, whose `default-…` attributes apply. */
  readonly parent?: XmlElement;
  readonly location: SourceLocation;
}

/** The attribute of that name that has no prefix. */
export function attributeOf(element: XmlElement, name: string): XmlAttribute | undefined {
  return element.attributes.find((attribute) => attribute.name === name && attribute.namespace === '');
}

export function attributeValue(element: XmlElement, name: string): string | undefined {
  return attributeOf(element, name)?.value;
}

export function isElement(element: XmlElement, namespace: string, name: string): boolean {
  return element.name === name && element.namespace === namespace;
}

/** A default such as `default-lazy-init`, from the nearest `<beans>` around the element that sets it. */
export function beansDefault(element: XmlElement, name: string): XmlAttribute | undefined {
  for (let outer = element.parent; outer; outer = outer.parent) {
    const attribute = isElement(outer, NAMESPACES.beans, 'beans') ? attributeOf(outer, name) : undefined;
    if (attribute && attribute.value !== 'default') return attribute;
  }
  return undefined;
}

/** `batch-size` as `batchSize`. */
export function camelCase(name: string): string {
  return name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
}
