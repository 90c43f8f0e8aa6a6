import { attributeOf, type XmlElement } from '../../config/element.js';
import type { DeclaredType } from '../../kernel/classes/declared-type.js';

const JAVA_TYPES: readonly (readonly [RegExp, string])[] = [
  [/^(int|integer|long|short|byte|float|double|number)$/i, 'number'],
  [/^(string|char|character)$/i, 'string'],
  [/^boolean$/i, 'boolean'],
  [/^(bigint|BigInteger)$/, 'bigint'],
  [/^(List|Collection)$|\[]$/, 'Array'],
  [/^Properties$/, 'Record'],
];

/** The type that an attribute such as `value-type="java.lang.Integer"` states, in Java's words or TypeScript's. */
export function statedType(element: XmlElement, attribute: string): DeclaredType | undefined {
  const name = attributeOf(element, attribute)
    ?.value.trim()
    .replace(/^.*[.#]/, '');
  if (!name || name === 'Object') return undefined;
  return { name: JAVA_TYPES.find(([pattern]) => pattern.test(name))?.[1] ?? name };
}
