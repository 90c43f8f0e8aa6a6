import type { Class } from '../common/decorators.js';
import type { XmlAttribute } from '../config/element.js';
import { isSecretName, maskSecrets } from '../config/mask-secrets.js';
import { noteUntypedText } from '../events/containers/untyped-text.js';
import { isClass } from '../kernel/classes/class-finder.js';
import { ConversionError, convert, hasUnknownName, isAmbiguous } from '../kernel/classes/convert.js';
import type { DeclaredType } from '../kernel/classes/declared-type.js';
import { propertyType } from '../kernel/classes/properties.js';
import { errorAt } from '../kernel/definition.js';
import type { Kind } from '../kernel/kinds.js';
import { composite, constant, type Value } from '../kernel/values.js';
import type { ParserContext } from './parser-context.js';

export type Text = Pick<XmlAttribute, 'value' | 'location' | 'invalid'>;

/** Where a value is going. */
export interface Target {
  /** For messages: `Reporter.limit`. */
  readonly label: string;
  readonly type?: DeclaredType;
  /** Set if it must be a bean of some kind. */
  readonly expected?: Kind;
  /** Set if compiling may have erased its type, so that to have none does not mean that it takes text. */
  readonly isErased?: boolean;
}

const HAS_NO_TYPE = 'has no type in its compiled class, and its value may be text or something else';
const GIVE_A_TYPE =
  'Give it an initial value, or state the type, as in <value type="int">, <value type="string"> or <list value-type="int">.';

/** Converts text for its target, or reports why that cannot be done. */
export function textValue(
  { value: text, location, invalid }: Text,
  { label, type: declared, expected, isErased }: Target,
  { diagnostics, classes }: ParserContext,
): Value | undefined {
  if (invalid) return undefined;
  if (expected) {
    diagnostics.error(location, `${label} needs ${expected.description}, not text`, 'Name the bean with ref.');
    return undefined;
  }
  const type = declared && classes.spellOut(declared);
  if (isErased && isAmbiguous(text, type)) {
    diagnostics.error(location, `${label} ${HAS_NO_TYPE}`, GIVE_A_TYPE);
    return undefined;
  }
  try {
    const value = convert(text, type);
    // Prototypes must not share what can be changed.
    return value instanceof Object ? composite([], location, () => convert(text, type)) : constant(value, location);
  } catch (error) {
    if (!(error instanceof ConversionError)) throw error;
    const isSecret = label.split(' ').some(isSecretName) || maskSecrets(text) !== text;
    const shown = isSecret || error.message.endsWith('text') ? '' : `, not "${text}"`;
    diagnostics.error(location, `${label} ${error.message}${shown}`);
    return undefined;
  }
}

/** Converts text for a property whose type could not be known before its bean existed. */
export function convertFor(
  bean: object,
  property: string,
  { value: text, location }: Text,
  { classes }: ParserContext,
): unknown {
  const owner = isClass(bean.constructor) ? bean.constructor : undefined;
  const declared = owner && propertyType(owner, property);
  const type =
    declared && !hasUnknownName(declared)
      ? declared
      : (presentType(bean, property) ?? (owner && compiledType(owner, property)));
  if (classes.isErased(owner) && isAmbiguous(text, type)) {
    throw errorAt(location, `${owner?.name}.${property} ${HAS_NO_TYPE}. ${GIVE_A_TYPE}`);
  }
  if (!type) noteUntypedText(bean, property, text, otherReadingsOf(text));
  try {
    return convert(text, type);
  } catch (error) {
    throw error instanceof ConversionError ? errorAt(location, `property "${property}" ${error.message}`) : error;
  }
}

function otherReadingsOf(text: string): unknown[] {
  return ['number', 'bigint', 'boolean'].flatMap((name) => {
    try {
      return [convert(text, { name })];
    } catch {
      return [];
    }
  });
}

function presentType(bean: object, property: string): DeclaredType | undefined {
  // A getter may throw while its bean is half made.
  const value: unknown = Object.getOwnPropertyDescriptor(bean, property)?.value;
  return typeOfInstance(value);
}

function typeOfInstance(value: unknown): DeclaredType | undefined {
  if (value === undefined || value === null) return undefined;
  if (Array.isArray(value)) return { name: 'Array', element: typeOfInstance(value[0]) };
  if (value instanceof Set) return { name: 'Set', element: typeOfInstance([...(value as Set<unknown>)][0]) };
  return { name: [Date, URL, RegExp].find((type) => value instanceof type)?.name ?? typeof value };
}

/** A class that was compiled beforehand has lost its types, but for decorator metadata. */
function compiledType({ prototype }: Class, property: string): DeclaredType | undefined {
  const name = (Reflect.getMetadata('design:type', prototype as object, property) as Class | undefined)?.name;
  if (name === undefined || name === 'Object') return undefined;
  return { name: name.replace(/^(String|Number|Boolean|BigInt)$/, (word) => word.toLowerCase()) };
}
