import type { Decimal } from '../../query/decimal.js';
import { TypedValue } from '../../query/typed-values.js';
import { checkDepth, dataOf, isPlainObject, kindOf, toBuffer, validDate, ValueError } from './values.js';

const MAX_DEPTH = 100;

/** JSON text in which a bigint and a Decimal keep every digit, and bytes are Base64. What JSON would turn into something else is refused. */
export function toJson(value: unknown): string {
  return isOrdinary(value, 1) ? JSON.stringify(value) : spell(value, 1);
}

/** Whether JSON.stringify, which is much the faster, writes all of this faithfully. */
function isOrdinary(value: unknown, depth: number): boolean {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return true;
  if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0);
  if (typeof value !== 'object' || depth > MAX_DEPTH) return false;
  if (Array.isArray(value)) {
    for (const item of value) if (!isOrdinary(item, depth + 1)) return false;
    return true;
  }
  if (!isPlainObject(value)) return false;
  for (const key in value) if (!isOrdinary(value[key], depth + 1)) return false;
  return true;
}

function spell(value: unknown, depth: number): string {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return JSON.stringify(value);
  if (typeof value === 'bigint') return String(value);
  if (typeof value === 'number' && Number.isFinite(value)) return Object.is(value, -0) ? '-0.0' : String(value);
  if (value instanceof Date) return `"${validDate(value).toISOString()}"`;
  if (value instanceof Uint8Array) return `"${toBuffer(value).toString('base64')}"`;
  if (value instanceof TypedValue) return value.plain === value ? String(value as Decimal) : spell(value.plain, depth);
  if (typeof value !== 'object') {
    throw new ValueError(`is ${kindOf(value)}, which the JSON text of a nested value cannot hold`);
  }
  checkDepth(depth, MAX_DEPTH);
  if (Array.isArray(value)) return `[${Array.from(value, (item, at) => spellUnder(at, item, depth)).join(',')}]`;
  if (!isPlainObject(value)) return spell(dataOf(value), depth + 1);
  const members = Object.keys(value).filter((key) => value[key] !== undefined);
  return `{${members.map((key) => `${JSON.stringify(key)}:${spellUnder(key, value[key], depth)}`).join(',')}}`;
}

function spellUnder(key: string | number, value: unknown, depth: number): string {
  try {
    return spell(value, depth + 1);
  } catch (error) {
    throw ValueError.under(key, error);
  }
}
