import { Decimal, simplest } from '../../query/decimal.js';
import { TypedValue } from '../../query/typed-values.js';
import { toJson } from '../shared/json.js';
import { isInt64, kindOf, toBuffer, validDate, ValueError, wellFormed } from '../shared/values.js';

export type SqlValue = string | number | bigint | Buffer | null;

export type Encoder = (value: unknown) => SqlValue;

const NUMERIC_TEXT = /^\s*[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?\s*$/i;

/** Encodes for a column of this declared type, and refuses what the type's affinity would convert. */
export function encoderFor(declaredType: string, strict: boolean): Encoder {
  const isAltered = alterationBy(declaredType.toUpperCase(), strict);
  if (!isAltered) return encode;
  return (value) => {
    let encoded = encode(value);
    // A column of numbers takes a decimal that equals one of its own.
    if (value instanceof Decimal && isAltered(encoded)) encoded = encode(simplest(value));
    if (isAltered(encoded)) throw new ValueError(`is ${kindOf(value)}, which its ${declaredType} column would alter`);
    return encoded;
  };
}

function encode(value: unknown): SqlValue {
  switch (typeof value) {
    case 'string':
      return wellFormed(value);
    case 'number':
      if (Number.isNaN(value)) throw new ValueError('is NaN, which SQLite would turn into NULL');
      // The engine binds a number beyond 32 bits as a REAL.
      return Number.isSafeInteger(value) && (value | 0) !== value ? BigInt(value) : value;
    case 'boolean':
      return Number(value);
    case 'bigint':
      return isInt64(value) ? value : String(value);
    case 'undefined':
      return null;
    case 'object':
      if (value === null) return null;
      if (value instanceof Date) return validDate(value).toISOString();
      if (value instanceof TypedValue) return value.plain === value ? toJson(value) : encode(value.plain);
      return value instanceof Uint8Array ? toBuffer(value) : toJson(value);
    default:
      throw new ValueError(`is ${kindOf(value)}, which has no stored form`);
  }
}

/** The rules of affinity, in the order in which SQLite applies them. */
function alterationBy(type: string, strict: boolean): ((value: SqlValue) => boolean) | undefined {
  if (type.includes('INT')) return isAlteredAsNumber;
  if (/CHAR|CLOB|TEXT/.test(type)) return (value) => typeof value === 'number' || typeof value === 'bigint';
  if (type === '' || type.includes('BLOB') || (strict && type === 'ANY')) return undefined;
  if (!/REAL|FLOA|DOUB/.test(type)) return isAlteredAsNumber;
  return (value) => (typeof value === 'bigint' ? BigInt(Number(value)) !== value : isAlteredAsNumber(value));
}

function isAlteredAsNumber(value: SqlValue): boolean {
  return typeof value === 'string' ? NUMERIC_TEXT.test(value) : Object.is(value, -0);
}
