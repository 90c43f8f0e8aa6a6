import { NAMESPACES } from '../element.js';
import type { AttributeNode, ElementNode } from '../xml/node.js';

/**
 * Top-level elements as a document for libxml2. No element has a prefix, so that the path of each finding is a list
 * of positions.
 */
export function serialize(elements: readonly ElementNode[]): string {
  return `<beans xmlns="${NAMESPACES.beans}">${elements.map((each) => toXml(each, NAMESPACES.beans)).join('')}</beans>`;
}

/** The element that a path such as `/*` `/*[2]` leads to, and the list that holds it. */
export function follow(path: string, elements: ElementNode[]): { element?: ElementNode; parent?: ElementNode } {
  let element: ElementNode | undefined;
  let parent: ElementNode | undefined;
  for (const step of path.split('/').slice(2)) {
    const [name = '', position = '1'] = step.split(/[[\]]/);
    if (name.startsWith('@') || name.endsWith('()')) break;
    const siblings = element?.children ?? elements;
    const counted = name === '*' ? siblings : siblings.filter((each) => each.namespace === '' && each.name === name);
    [parent, element] = [element, counted[Number(position) - 1]];
  }
  return { element, parent };
}

export function escapeXml(text: string): string {
  // A placeholder's value may hold control characters, which XML cannot.
  return text.replace(/[<>&"]|[^ -\uFFFD]/g, (character) =>
    /[<>&"\t\n\r]/.test(character) ? `&#${character.charCodeAt(0)};` : '?',
  );
}

function toXml({ namespace, name, attributes, children, text, textLocation }: ElementNode, outer: string): string {
  let xml = namespace === outer ? `<${name}` : `<${name} xmlns="${escapeXml(namespace)}"`;
  attributes.forEach((attribute, index) => (xml += attributeToXml(attribute, index)));
  xml += textLocation ? `>${escapeXml(text)}` : '>';
  for (const child of children) xml += toXml(child, namespace);
  return `${xml}</${name}>`;
}

function attributeToXml({ namespace, name, value, written }: AttributeNode, index: number): string {
  // The schemas admit "${…}" for any type, which a value that is already resolved must not profit from.
  const text = escapeXml(written === undefined ? value : value.replaceAll('${', '$_'));
  if (namespace === '') return ` ${name}="${text}"`;
  return ` xmlns:n${index}="${escapeXml(namespace)}" n${index}:${name}="${text}"`;
}
