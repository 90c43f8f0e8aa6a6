// PostgreSQL and MySQL round, pad and convert in silence. These encoders refuse what a column would not give back.
import { Decimal, simplest } from '../../../query/decimal.js';
import { plainOf } from '../../../query/typed-values.js';
import { DECODERS } from '../../shared/column-types.js';
import { toJson } from '../../shared/json.js';
import { kindOf, toBuffer, validDate, ValueError, wellFormed } from '../../shared/values.js';
import type { ArchiveDialect } from './dialect.js';

/** Gives the cell for a value that is not null, or undefined if the column would alter it. */
type Encoder = (value: unknown) => unknown;

const INTEGER_BITS: Readonly<Record<string, number>> = { tiny: 8, small: 16, medium: 24, '': 32, big: 64 };

const NUMERAL = /^-?(0|[1-9]\d*)(?:\.(\d+))?(?:e([+-]?\d+))?$/;

/** `type` is spelt as the catalog has it. The server parses the text that `other` gives for a type not known here. */
export function exactEncoder(type: string, dialect: ArchiveDialect, other?: Encoder): Encoder {
  const encode: Encoder =
    encoderOf(type, dialect) ??
    ((value) =>
      (typeof value === 'number' || value instanceof Decimal) && !/^(bit|year)/.test(type)
        ? undefined
        : other?.(value));
  return (value) => {
    // A column of integers or floats takes a decimal that equals one of its own.
    const cell = encode(plainOf(value)) ?? (value instanceof Decimal ? encode(simplest(value)) : undefined);
    if (cell === undefined) throw new ValueError(`is ${kindOf(value)}, which its ${type} column cannot hold exactly`);
    return cell;
  };
}

/** Whether a column of numbers or times would round a value. */
export function isRounded(type: string, value: unknown): boolean {
  const encode = roundingEncoderOf(type, true);
  return encode !== undefined && encode(value) === undefined;
}

function sizesIn(type: string): (number | undefined)[] {
  return (/\((\d+)(?:,(-?\d+))?\)/.exec(type) ?? []).slice(1).map((digits) => (digits ? Number(digits) : undefined));
}

function roundingEncoderOf(type: string, keepsAnyFloat: boolean | undefined): Encoder | undefined {
  const [size, scale] = sizesIn(type);
  if (/^(numeric|decimal)/.test(type) || scale !== undefined) return decimals(size, scale);
  if (/^(double|real|float)/.test(type)) return floats(!type.startsWith('double'), keepsAnyFloat);
  return /^(timestamp|date)\b|^datetime/.test(type) ? times(type, size) : undefined;
}

function encoderOf(type: string, dialect: ArchiveDialect): Encoder | undefined {
  if (type.endsWith('[]')) return undefined;
  const [size] = sizesIn(type);
  const [, integer] = /^(tiny|small|medium|big|)int(eger)?\b/.exec(type) ?? [];
  if (integer !== undefined) {
    const encode = integers(INTEGER_BITS[integer]!, type.includes('unsigned'));
    return type === 'tinyint(1)' ? (value) => booleans(value) ?? encode(value) : encode;
  }
  if (type === 'boolean') return booleans;
  const rounding = roundingEncoderOf(type, dialect.keepsAnyFloat);
  if (rounding) return rounding;
  if (/^(bytea|\w*blob|(var)?binary)\b/.test(type)) {
    const fits = (length: number) => !type.startsWith('binary') || length === size;
    return (value) => (value instanceof Uint8Array && fits(value.length) ? toBuffer(value) : undefined);
  }
  if (type.startsWith('json')) {
    return (value) => {
      if (value instanceof Uint8Array) return undefined;
      const text = toJson(value);
      dialect.checkJson(text, type);
      return text;
    };
  }
  const fits = textTest(type, size);
  return (
    fits &&
    ((value) => {
      if (typeof value !== 'string' || !fits(value)) return undefined;
      dialect.checkText?.(value);
      return wellFormed(value);
    })
  );
}

const booleans: Encoder = (value) => (typeof value === 'boolean' ? (value ? '1' : '0') : undefined);

function integers(bits: number, isUnsigned: boolean): Encoder {
  const [least, limit] = isUnsigned ? [0, 2 ** bits] : [-(2 ** (bits - 1)), 2 ** (bits - 1)];
  return (value) => {
    const isWhole = typeof value === 'bigint' || (Number.isSafeInteger(value) && !Object.is(value, -0));
    return isWhole && (value as number) >= least && (value as number) < limit ? digitsOf(value as number) : undefined;
  };
}

/** A number beyond 32 bits would print by the algorithm for fractions, which takes twice as long. */
export function digitsOf(integer: number | bigint): string {
  return String(integer < 2 ** 31 ? integer : BigInt(integer));
}

/** Text is taken too, as that is how a decimal is loaded. */
function decimals(precision: number | undefined, scale = 0): Encoder {
  return (value) => {
    const isNumeral = value instanceof Decimal || ['number', 'bigint', 'string'].includes(typeof value);
    if (!isNumeral || Object.is(value, -0)) return undefined;
    const text = String(value as number);
    const [, whole, fraction = '', exponent = 0] = NUMERAL.exec(text) ?? [];
    if (precision === undefined) return whole || typeof value === 'number' ? text : undefined;
    if (!whole) return undefined;
    const digits = whole + fraction;
    const [first, last] = [digits.search(/[1-9]/), digits.search(/[1-9]0*$/)];
    const point = whole.length + Number(exponent);
    return first < 0 || (point - first <= precision - scale && last + 1 - point <= scale) ? text : undefined;
  };
}

function floats(isSingle: boolean, keepsAny = false): Encoder {
  return (value) => {
    const number = typeof value === 'bigint' ? Number(value) : value;
    if (typeof number !== 'number') return undefined;
    if (Object.is(number, -0)) return keepsAny ? '-0' : undefined;
    if (!Number.isFinite(number)) return keepsAny && typeof value === 'number' ? String(number) : undefined;
    if (typeof value === 'bigint' && BigInt(number) !== value) return undefined;
    // A server shows a single with as few digits as it can, and six always come back.
    const single = Math.fround(number);
    if (isSingle && single !== number && Number(single.toPrecision(6)) !== number) return undefined;
    return String(number);
  };
}

/** Takes a Date or ISO 8601 text. A time without a zone is in UTC. */
function times(type: string, size: number | undefined): Encoder {
  const isPostgres = type.endsWith('time zone');
  const digits = size ?? (isPostgres ? 6 : 0);
  return (value) => {
    if (typeof value !== 'string' && !(value instanceof Date)) return undefined;
    const iso = (value instanceof Date ? validDate(value) : DECODERS.date(value)).toISOString();
    if (iso.length !== 24 || iso.startsWith('0000')) throw new ValueError('is outside the years 1 to 9999');
    const fraction = typeof value === 'string' ? (/\.(\d+)/.exec(value)?.[1] ?? '0') : iso.slice(20, 23);
    if (/[1-9]/.test(fraction.slice(digits))) return undefined;
    if (type === 'date') return iso.includes('T00:00:00') ? iso.slice(0, 10) : undefined;
    return `${iso.slice(0, 10)} ${iso.slice(11, 20)}${fraction.slice(0, 6)}${isPostgres ? '+00' : ''}`;
  };
}

/** Undefined unless the type is one of text. */
function textTest(type: string, size = Infinity): ((text: string) => boolean) | undefined {
  const lengthOf = (text: string) => (text.length > 2 * size ? Infinity : Array.from(text).length);
  const isShort = (text: string) => text.length <= size || lengthOf(text) <= size;
  if (/^(\w*text|character varying|varchar)\b/.test(type)) return isShort;
  // PostgreSQL pads this type, and MySQL trims it.
  if (type.startsWith('character(')) return (text) => lengthOf(text) === size;
  if (type.startsWith('char(')) return (text) => isShort(text) && !text.endsWith(' ');
  if (!type.startsWith('enum(')) return undefined;
  const members = Array.from(type.matchAll(/'((?:[^']|'')*)'/g), ([, member]) => member!.replaceAll("''", "'"));
  return (text) => members.includes(text);
}
