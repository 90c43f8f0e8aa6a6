import { SpaceUnitError } from '../../common/errors.js';
import { MIXED, type DeclaredType } from './declared-type.js';

/** A text is not a value of the type that is declared. The message completes a sentence about the member. */
export class ConversionError extends SpaceUnitError {}

interface Conversion {
  readonly expects: string;
  /** Gives `undefined`, or throws, if the text will not do. */
  read(text: string): unknown;
}

const CONVERSIONS = new Map<string, Conversion>([
  ['number', { expects: 'a number', read: toNumber }],
  ['bigint', { expects: 'a whole number', read: (text) => (text === '' ? undefined : BigInt(text)) }],
  ['boolean', { expects: 'true or false', read: toBoolean }],
  ['Date', { expects: 'a date such as 2024-03-14 or 2024-03-14T09:30:00Z', read: toDate }],
  ['URL', { expects: 'a URL', read: (text) => new URL(text) }],
  ['RegExp', { expects: 'a regular expression', read: (text) => new RegExp(text) }],
]);

/** Turns text into a value of the declared type. With no type, or one that has no text form, it stays text. */
export function convert(text: string, type: DeclaredType | undefined): unknown {
  if (type === undefined) return text;
  if (type.members) throw new ConversionError(`needs a bean of type ${type.name}, given with ref, not text`);
  if (type.choices) {
    const choice = type.choices.find(([name, value]) => name === text.trim() || String(value) === text);
    if (!choice) throw new ConversionError(`must be one of ${type.choices.map(([name]) => name).join(', ')}`);
    return choice[1];
  }
  if (type.name === 'Array' || type.name === 'Set') {
    const items = text.trim() === '' ? [] : text.split(',').map((item) => convert(item.trim(), type.element));
    return reshape(items, type);
  }
  if (type.name === 'Map' || type.name === 'Record') throw new ConversionError('needs a <map> or <props>, not text');
  const conversion = CONVERSIONS.get(type.name);
  if (!conversion) return text;
  const value = attempt(conversion, text.trim());
  if (value === undefined) throw new ConversionError(`must be ${conversion.expects}`);
  return value;
}

/** Whether the type leaves open what the text is, while it reads as a number, a boolean, a date or a list. */
export function isAmbiguous(text: string, type: DeclaredType | undefined): boolean {
  if (type?.name === 'Array' || type?.name === 'Set') {
    return text.split(',').some((item) => isAmbiguous(item, type.element));
  }
  const reads = (name: string) => attempt(CONVERSIONS.get(name)!, text.trim()) !== undefined;
  return !type && (text.includes(',') || ['number', 'bigint', 'boolean', 'Date'].some(reads));
}

/** Whether the type, or that of its items, is only a name, which says nothing of how to read text. */
export function hasUnknownName({ name, choices, element }: DeclaredType): boolean {
  if (name === 'Array' || name === 'Set') return element !== undefined && hasUnknownName(element);
  return !choices && !CONVERSIONS.has(name) && !['string', 'Map', 'Record', MIXED].includes(name);
}

/** Whether values of the type are written as text, and so are never beans. */
export function isScalar(type: DeclaredType | undefined): boolean {
  return ['string', 'number', 'bigint', 'boolean'].includes(type?.name ?? '');
}

/** Gives a collection the form that is declared: an array or a Set, a Map or a plain object. */
export function reshape(value: unknown, type: DeclaredType | undefined): unknown {
  if (type?.name === 'Set' && Array.isArray(value)) return new Set(value);
  if (type?.name === 'Array' && value instanceof Set) return [...(value as Set<unknown>)];
  if (type?.name === 'Record' && value instanceof Map) return Object.fromEntries(value) as unknown;
  const isPlain = value instanceof Object && Object.getPrototypeOf(value) === Object.prototype;
  return type?.name === 'Map' && isPlain ? new Map(Object.entries(value)) : value;
}

function attempt(conversion: Conversion, text: string): unknown {
  try {
    return conversion.read(text);
  } catch {
    return undefined;
  }
}

function toNumber(text: string): number | undefined {
  const value = Number(text);
  // Java's Long.MAX_VALUE is how such files say "for ever".
  if (text === '9223372036854775807') return Infinity;
  const losesDigits = /^[-+]?\d+$/.test(text) && !(Number.isFinite(value) && BigInt(value) === BigInt(text));
  return text === '' || Number.isNaN(value) || losesDigits ? undefined : value;
}

function toBoolean(text: string): boolean | undefined {
  if (/^(true|yes|on|1)$/i.test(text)) return true;
  return /^(false|no|off|0)$/i.test(text) ? false : undefined;
}

function toDate(text: string): Date | undefined {
  const [day] = /^\d{4}-\d\d-\d\d/.exec(text) ?? [];
  const date = new Date(text);
  // Date takes 30 February for a day in March.
  return day && !Number.isNaN(date.getTime()) && new Date(day).toISOString().startsWith(day) ? date : undefined;
}
