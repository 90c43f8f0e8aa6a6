import { TypedValue } from '../../query/typed-values.js';
import { toJson } from '../shared/json.js';
import {
  checkName,
  dataOf,
  type Fields,
  isInt64,
  isPlainObject,
  validDate,
  ValueError,
  wellFormed,
} from '../shared/values.js';

/** `integer` and `long` are both INT64, but a double holds every `integer` exactly. */
export type ColumnType = 'boolean' | 'integer' | 'long' | 'double' | 'timestamp' | 'text' | 'binary';

export type Scalar = boolean | number | bigint | string | Date | Uint8Array;
export type Scalars = Readonly<Record<string, Scalar | null | undefined>>;

const LONGEST_VALUE = 256 * 2 ** 20;

/** The narrowest type that holds the values of two types exactly. It does not depend on their order. */
export function widen(a: ColumnType, b: ColumnType): ColumnType {
  if (a === b) return a;
  const other = a === 'integer' ? b : b === 'integer' ? a : undefined;
  return other === 'long' || other === 'double' ? other : 'text';
}

export function typeOf(value: Scalar): ColumnType {
  if (typeof value === 'string') return 'text';
  if (typeof value === 'number') return Number.isSafeInteger(value) && !Object.is(value, -0) ? 'integer' : 'double';
  if (typeof value === 'boolean') return 'boolean';
  if (typeof value !== 'bigint') return value instanceof Date ? 'timestamp' : 'binary';
  if (Number.isSafeInteger(Number(value))) return 'integer';
  return isInt64(value) ? 'long' : 'text';
}

export function textOf(value: Scalar): string {
  if (typeof value === 'string') return value;
  return value instanceof Date ? value.toISOString() : Object.is(value, -0) ? '-0' : String(value);
}

/** The properties as a plain object, with nested values as JSON text. It copies them only if need be. @throws ValueError */
export function scalarsOf(properties: Fields): Scalars {
  let scalars: Record<string, unknown> = isPlainObject(properties) ? properties : { ...(properties as Fields) };
  for (const name in scalars) {
    const value = scalars[name];
    if (value == null || typeof value === 'number' || typeof value === 'boolean') continue;
    try {
      const scalar = scalarOf(value);
      if (scalar === value) continue;
      if (scalars === properties) scalars = { ...properties };
      scalars[name] = scalar;
    } catch (error) {
      throw ValueError.under(name, error);
    }
  }
  return scalars as Scalars;
}

/** @throws ValueError */
export function checkPropertyName(name: string): void {
  try {
    checkName(name);
  } catch (error) {
    throw ValueError.under(name, error);
  }
}

function scalarOf(value: unknown): Scalar {
  if (typeof value === 'string') return wellFormed(withinLimit(value));
  if (typeof value === 'bigint' || typeof value === 'number') return value;
  if (value instanceof TypedValue) return value.plain === value ? toJson(value) : scalarOf(value.plain);
  if (value instanceof Date) return validDate(value);
  if (value instanceof Uint8Array) return withinLimit(value);
  const isJson = Array.isArray(value) || (typeof value === 'object' && isPlainObject(value!));
  const data = isJson ? value : dataOf(value);
  // An instance that stands for a text, such as a URL, is stored without JSON's quotes.
  return typeof data === 'string' ? scalarOf(data) : withinLimit(toJson(data));
}

/** The size of a Parquet page is a 32-bit number. */
function withinLimit<Value extends string | Uint8Array>(value: Value): Value {
  if (value.length <= LONGEST_VALUE) return value;
  throw new ValueError('is longer than 256 MiB');
}
