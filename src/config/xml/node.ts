import type { SourceLocation } from '../../common/diagnostic.js';
import type { XmlAttribute, XmlElement } from '../element.js';

/** An attribute while it is being checked and resolved. */
export interface AttributeNode extends XmlAttribute {
  namespace: string;
  name: string;
  value: string;
  invalid?: boolean;
  /** The name as the file spells it. */
  readonly tag: string;
  /** The value as the file spells it, once its placeholders are resolved. */
  written?: string;
}

/** An element while it is being checked and resolved. */
export interface ElementNode extends XmlElement {
  namespace: string;
  name: string;
  attributes: AttributeNode[];
  children: ElementNode[];
  text: string;
  invalidText?: boolean;
  parent?: ElementNode;
  /** Where the first text that is not blank starts. */
  textLocation?: SourceLocation;
  /** The `xmlns` attributes in force, by prefix. */
  readonly prefixes: ReadonlyMap<string, AttributeNode>;
}

export function qualifiedName({ namespace, name }: { namespace: string; name: string }): string {
  return namespace === '' ? name : `{${namespace}}${name}`;
}

/** The prefix of a tag, or `''`, and its name. */
export function splitTag(tag: string): [prefix: string, name: string] {
  const colon = tag.indexOf(':');
  return [tag.slice(0, Math.max(colon, 0)), tag.slice(colon + 1)];
}
