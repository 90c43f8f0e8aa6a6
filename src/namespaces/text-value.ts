import type { SourceLocation } from '../common/diagnostic.js';
import type { XmlAttribute } from '../config/element.js';
import { isSecretName, maskSecrets } from '../config/mask-secrets.js';
import { isClass } from '../kernel/classes/class-finder.js';
import { ConversionError, convert, hasUnknownName } from '../kernel/classes/convert.js';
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
}

/** Converts text for its target, or reports why that cannot be done. */
export function textValue(
  { value: text, location, invalid }: Text,
  { label, type: declared, expected }: Target,
  { diagnostics, classes }: ParserContext,
): Value | undefined {
  if (invalid) return undefined;
  if (expected) {
    diagnostics.error(location, `${label} needs ${expected.description}, not text`, 'Name the bean with ref.');
    return undefined;
  }
  const type = declared && classes.spellOut(declared);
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
export function convertFor(bean: object, property: string, text: string, at: SourceLocation): unknown {
  const declared = isClass(bean.constructor) ? propertyType(bean.constructor, property) : undefined;
  const type = declared && !hasUnknownName(declared) ? declared : { name: typeof presentValue(bean, property) };
  try {
    return convert(text, type);
  } catch (error) {
    throw error instanceof ConversionError ? errorAt(at, `property "${property}" ${error.message}`) : error;
  }
}

/** A getter may throw while its bean is half made. */
function presentValue(bean: object, property: string): unknown {
  return Object.getOwnPropertyDescriptor(bean, property)?.value;
}
