import type { ElementNode } from '../xml/node.js';
import type { ElementDeclaration } from './declaration.js';

/** Spells valid values in one way: no blanks around a name or a number, and `true` or `false` for 1 or 0. */
export function normalize(element: ElementNode, declarations: ReadonlyMap<ElementNode, ElementDeclaration>): void {
  const declared = declarations.get(element)?.attributes;
  for (const attribute of element.attributes) {
    const primitives = (attribute.namespace === '' && declared?.get(attribute.name)?.type.primitives) || [];
    if (primitives.length === 0 || primitives.includes('string')) continue;
    attribute.value = attribute.value.trim();
    if (primitives.includes('boolean') && /^[01]$/.test(attribute.value))
      attribute.value = `${attribute.value === '1'}`;
  }
  for (const child of element.children) normalize(child, declarations);
}
