import { types } from 'cassandra-driver';
import { toJson } from '../shared/json.js';
import { type Fields, isPlainObject, kindOf, toBuffer, validDate, ValueError, wellFormed } from '../shared/values.js';
import { decimalOf, fixedWidthOf, longOf, varintOf } from './numbers.js';

/** A column's type, as the driver describes it. */
interface CqlType {
  readonly code: number;
  readonly info?: unknown;
}

export type Encoder = (value: unknown) => unknown;

/** Gives undefined for a value that the type cannot hold exactly. */
type Converter = (value: unknown) => unknown;

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/;

const isInteger = (value: unknown): value is number | bigint =>
  typeof value === 'bigint' || (Number.isInteger(value) && !Object.is(value, -0));

const isDecimal = (value: unknown): value is number | bigint =>
  typeof value === 'bigint' || (Number.isFinite(value) && !Object.is(value, -0));

const isNested = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !(value instanceof Date || value instanceof Uint8Array);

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

const day: Converter = (value) => {
  const date = typeof value === 'string' ? new Date(value) : value;
  if (!(date instanceof Date) || date.getTime() % 86_400_000 !== 0) return undefined;
  if (typeof value === 'string' && date.toISOString().slice(0, 10) !== value) return undefined;
  return fixedWidthOf(BigInt(date.getTime() / 86_400_000 + 2 ** 31), 4);
};

const SIMPLE: Partial<Record<string, Converter>> = {
  text,
  varchar: text,
  ascii: matching(/^\p{ASCII}*$/u),
  boolean: (value) => (typeof value === 'boolean' ? value : undefined),
  decimal: (value) => (isDecimal(value) ? decimalOf(value) : undefined),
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
  uuid: matching(UUID),
  timeuuid: (value) => (typeof value === 'string' && value[14] === '1' && UUID.test(value) ? value : undefined),
};

const TYPE_NAMES = new Map(Object.entries(types.dataTypes).map(([name, code]) => [code as unknown, name]));

const nameOf = ({ code }: CqlType): string => TYPE_NAMES.get(code)?.replace('varchar', 'text') ?? 'custom';

/** The type of a new column. Only a decimal holds 1, 1.5 and a bigint alike, whichever comes first. */
export function typeFor(value: unknown): 'decimal' | 'boolean' | 'timestamp' | 'blob' | 'text' {
  if (typeof value === 'number' || typeof value === 'bigint') return 'decimal';
  if (typeof value === 'boolean') return 'boolean';
  if (value instanceof Date) return 'timestamp';
  return value instanceof Uint8Array ? 'blob' : 'text';
}

/** Refuses a value that a new column could not hold either, so that it does not decide the column's type. */
export function checkForNewColumn(value: unknown): void {
  encoderFor({ code: types.dataTypes[typeFor(value)] })(value);
}

/** Values are sent as bytes, so the cast has the server object if the table has been made anew with other types. */
export function markerFor(type: CqlType): string {
  return SIMPLE[nameOf(type)] ? `(${nameOf(type)})?` : '?';
}

/** Encodes for a column of this type, and refuses what would not read back as it was. */
export function encoderFor(type: CqlType): Encoder {
  const name = nameOf(type);
  const convert = SIMPLE[name] ?? collectionConverter(name, type.info);
  return (value) => {
    const converted = convert(value);
    if (converted === undefined) throw new ValueError(`is ${kindOf(value)}, which Cassandra's ${name} cannot hold`);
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
