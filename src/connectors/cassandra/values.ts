import { types } from 'cassandra-driver';
import { Decimal, simplest } from '../../query/decimal.js';
import { plainOf } from '../../query/typed-values.js';
import { toJson } from '../shared/json.js';
import { type Fields, isPlainObject, kindOf, toBuffer, validDate, ValueError, wellFormed } from '../shared/values.js';
import { decimalOf, fixedWidthOf, longOf, varintOf } from './numbers.js';
import * as spellings from './spellings.js';

/** A column's type, as the driver describes it. */
export interface CqlType {
  readonly code: number;
  readonly info?: unknown;
}

type Encoder = (value: unknown) => unknown;

/** Gives undefined for a value that the type cannot hold exactly. */
export type Converter = (value: unknown) => unknown;

/** A parameter that writes no cell. The driver leaves it out of its types. */
export const { unset } = types as unknown as { unset: unknown };

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

const isInteger = (value: unknown): value is number | bigint =>
  typeof value === 'bigint' || (Number.isInteger(value) && !Object.is(value, -0));

const isDecimal = (value: unknown): value is number | bigint =>
  typeof value === 'bigint' || (Number.isFinite(value) && !Object.is(value, -0));

const isNested = (value: unknown): value is object =>
  typeof value === 'object' &&
  value !== null &&
  !(value instanceof Date || value instanceof Uint8Array || value instanceof Decimal);

const integer =
  (width: number): Converter =>
  (value) =>
    isInteger(value) && BigInt.asIntN(8 * width, BigInt(value)) === BigInt(value)
      ? fixedWidthOf(BigInt(value), width)
      : undefined;

const floating =
  (round: (value: number) => number): Converter =>
  (value) => {
    if (typeof value === 'number') return Object.is(round(value), value) ? value : undefined;
    const rounded = typeof value === 'bigint' ? round(Number(value)) : NaN;
    return Number.isFinite(rounded) && BigInt(rounded) === value ? rounded : undefined;
  };

const matching =
  (pattern: RegExp): Converter =>
  (value) =>
    typeof value === 'string' && pattern.test(value) ? value : undefined;

const text: Converter = (value) =>
  typeof value === 'string' ? wellFormed(value) : isNested(value) ? toJson(value) : undefined;

const fromText =
  (parse: (text: string) => unknown): Converter =>
  (value) =>
    typeof value === 'string' ? parse(value) : undefined;

const day: Converter = (value) => {
  const date = typeof value === 'string' ? spellings.parseDay(value) : value;
  if (!(date instanceof Date) || date.getTime() % 86_400_000 !== 0) return undefined;
  return fixedWidthOf(BigInt(date.getTime() / 86_400_000 + 2 ** 31), 4);
};

const SIMPLE: Partial<Record<string, Converter>> = {
  text,
  varchar: text,
  ascii: matching(/^\p{ASCII}*$/u),
  boolean: (value) => (typeof value === 'boolean' ? value : undefined),
  decimal: (value) =>
    value instanceof Decimal ? spellings.parseDecimal(String(value)) : isDecimal(value) ? decimalOf(value) : undefined,
  varint: (value) => (isInteger(value) ? varintOf(value) : undefined),
  bigint: integer(8),
  int: integer(4),
  smallint: integer(2),
  tinyint: integer(1),
  double: floating(Number),
  float: floating(Math.fround),
  timestamp: (value) => (value instanceof Date ? longOf(validDate(value).getTime()) : undefined),
  date: day,
  blob: (value) => (value instanceof Uint8Array ? toBuffer(value) : undefined),
  uuid: fromText((uuid) => (UUID.test(uuid) ? uuid.toLowerCase() : undefined)),
  timeuuid: fromText((uuid) => (uuid[14] === '1' && UUID.test(uuid) ? uuid.toLowerCase() : undefined)),
  inet: fromText(spellings.parseAddress),
  time: fromText(spellings.parseTimeOfDay),
};

const digits = (convert: Converter): Converter => fromText((text) => convert(spellings.parseInteger(text)));

/** Reads a number from its shortest digits, which are those that JSON has for it. */
const numeral =
  (parse: (text: string) => unknown): Converter =>
  (value) =>
    typeof value === 'string' || typeof value === 'number' ? parse(String(value)) : undefined;

/** What INSERT JSON takes besides. These read back as another kind of value, so they are for types that the user chose. */
const SPELLED: Partial<Record<string, Converter>> = {
  boolean: fromText((text) => (/^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined)),
  decimal: numeral(spellings.parseDecimal),
  varint: digits(SIMPLE.varint!),
  bigint: digits(integer(8)),
  int: digits(integer(4)),
  smallint: digits(integer(2)),
  tinyint: digits(integer(1)),
  double: fromText((text) => spellings.parseFloating(text, Number)),
  float: numeral((text) => spellings.parseFloating(text, Math.fround)),
  timestamp: (value) =>
    typeof value === 'string' ? (spellings.parseTimestamp(value) ?? digits(integer(8))(value)) : integer(8)(value),
  blob: fromText(spellings.parseBytes),
};

const TYPE_NAMES = new Map(Object.entries(types.dataTypes).map(([name, code]) => [code as unknown, name]));

export const nameOf = ({ code }: CqlType): string => TYPE_NAMES.get(code)?.replace('varchar', 'text') ?? 'custom';

/** The types of the columns that a handler adds for properties. */
export const NEW_TYPES = ['decimal', 'double', 'boolean', 'timestamp', 'blob', 'text'] as const;

export type NewType = (typeof NEW_TYPES)[number];

/** Only a decimal holds 1, 1.5 and a bigint alike, and only a double holds NaN, the infinities and -0. */
export function typeFor(given: unknown): NewType {
  const value = plainOf(given);
  if (isDecimal(value) || value instanceof Decimal) return 'decimal';
  if (typeof value === 'number') return 'double';
  if (typeof value === 'boolean') return 'boolean';
  if (value instanceof Date) return 'timestamp';
  return value instanceof Uint8Array ? 'blob' : 'text';
}

export function typeNamed(name: NewType | 'varint' | 'date'): CqlType {
  return { code: types.dataTypes[name] };
}

/** Values are sent as bytes, so the cast has the server object if the table has been made anew with other types. */
export function markerFor(type: CqlType): string {
  return SIMPLE[nameOf(type)] ? `(${nameOf(type)})?` : '?';
}

/** With `takesSpellings`, it also takes the forms that INSERT JSON takes. */
export function converterFor(type: CqlType, takesSpellings: boolean): Converter {
  const convert = plainConverterFor(type, takesSpellings);
  // A column of integers or floats that the user chose takes a decimal that equals one of its own.
  return (value) =>
    convert(plainOf(value)) ?? (takesSpellings && value instanceof Decimal ? convert(simplest(value)) : undefined);
}

function plainConverterFor(type: CqlType, takesSpellings: boolean): Converter {
  const name = nameOf(type);
  const exact = SIMPLE[name] ?? collectionConverter(name, type.info);
  const spelled = takesSpellings ? SPELLED[name] : undefined;
  if (!spelled) return exact;
  // Beyond 2^53 the digits that JSON has for a number are not those of its exact value.
  if (name === 'decimal')
    return (value) => (Number.isSafeInteger(value) && exact(value)) || (spelled(value) ?? exact(value));
  return (value) => exact(value) ?? spelled(value);
}

export function cannotHold(type: CqlType, value: unknown): ValueError {
  return new ValueError(`is ${kindOf(value)}, which Cassandra's ${nameOf(type)} cannot hold`);
}

/** For the items of a collection and the fields of a user-defined type. */
function encoderFor(type: CqlType): Encoder {
  const convert = converterFor(type, true);
  return (value) => {
    const converted = convert(value);
    if (converted === undefined) throw cannotHold(type, value);
    if (converted instanceof spellings.ServerTime)
      throw new ValueError('needs an offset from UTC, such as Z or +02:00');
    return converted;
  };
}

function collectionConverter(name: string, info: unknown): Converter {
  if (name === 'list' || name === 'set') {
    const encode = encoderFor(info as CqlType);
    return (value) => {
      if (!Array.isArray(value)) return undefined;
      const items = Array.from(value, (item, at) => under(at, encode, item));
      if (name === 'list' || new Set(items.map(toIdentity)).size === items.length) return items;
      throw new ValueError('has an item twice, and its column is a set');
    };
  }
  if (name === 'map') {
    const [keyType, valueType] = info as [CqlType, CqlType];
    const encode = encoderFor(valueType);
    return nameOf(keyType) === 'text' ? fieldsConverter((key) => wellFormed(key) === key && encode) : () => undefined;
  }
  if (name === 'udt') {
    const { fields } = info as { fields: { name: string; type: CqlType }[] };
    const encoders = new Map(fields.map((field) => [field.name, orNull(encoderFor(field.type))]));
    return fieldsConverter((key) => encoders.get(key));
  }
  return () => undefined;
}

function fieldsConverter(encoderOf: (key: string) => Encoder | false | undefined): Converter {
  const convert = (fields: Fields): Fields =>
    Object.fromEntries(
      Object.entries(fields)
        .filter(([, value]) => value !== undefined)
        .map(([key, value]) => [key, under(key, encoderOf(key) || refuseField, value)]),
    );
  return (value) => (isNested(value) && isPlainObject(value) ? convert(value) : undefined);
}

function refuseField(): never {
  throw new ValueError("is not a field of its column's type");
}

function orNull(encode: Encoder): Encoder {
  return (value) => (value === null ? null : encode(value));
}

function toIdentity(encoded: unknown): string {
  return JSON.stringify(encoded);
}

function under(key: string | number, encode: Encoder, value: unknown): unknown {
  try {
    return encode(value);
  } catch (error) {
    throw ValueError.under(key, error);
  }
}
