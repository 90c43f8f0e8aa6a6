import { messageOf } from '../../common/errors.js';
import { Decimal } from '../../query/decimal.js';

/** A value cannot be stored or loaded as it is. Users never see this class: it becomes a rejection or a failed load. */
export class ValueError extends Error {
  readonly #path: (string | number)[] = [];

  /** The same error, as seen from the object or array that holds the value under `key`. */
  static under(key: string | number, error: unknown): unknown {
    if (error instanceof ValueError) error.#path.unshift(key);
    return error;
  }

  /** The reason, led by the property that it is about. */
  get explanation(): string {
    if (this.#path.length === 0) return this.message;
    const path = this.#path.map((key, at) => (typeof key === 'number' ? `[${key}]` : at ? `.${key}` : key)).join('');
    return `property ${JSON.stringify(path.length > 200 ? `${path.slice(0, 200)}…` : path)} ${this.message}`;
  }
}

export type Fields = Readonly<Record<string, unknown>>;

/** Drivers would write U+FFFD for half of a surrogate pair. */
export function wellFormed(text: string): string {
  if (text.isWellFormed()) return text;
  throw new ValueError('holds half of a surrogate pair, which UTF-8 cannot express');
}

export function isStorableName(name: string): boolean {
  return !name.includes('\0') && name.isWellFormed();
}

export function checkName(name: string): void {
  if (!isStorableName(name)) throw new ValueError('has a NUL or half of a surrogate pair in its name');
}

export function isInt64(value: bigint): boolean {
  return BigInt.asIntN(64, value) === value;
}

/** A bigint only where a number could not hold it. */
export function integerOf(value: string | number | bigint): number | bigint {
  const number = Number(value);
  return Number.isSafeInteger(number) ? number : BigInt(value);
}

export function validDate(date: Date): Date {
  if (Number.isNaN(date.getTime())) throw new ValueError('is an invalid Date');
  return date;
}

export function toBuffer(bytes: Uint8Array): Buffer {
  return Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

export function isPlainObject(value: object): value is Fields {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

/** The data of an object: what its `toJSON` gives, else its own properties. A Map, a Set and their like have neither. */
export function dataOf(value: unknown): unknown {
  if (typeof value === 'object' && value !== null) {
    if ('toJSON' in value && typeof value.toJSON === 'function') return jsonOf(value as { toJSON(): unknown });
    if (Object.prototype.toString.call(value) === '[object Object]') return { ...value };
  }
  throw new ValueError(`is ${kindOf(value)}, which has no stored form`);
}

function jsonOf(value: { toJSON(): unknown }): unknown {
  try {
    const data = value.toJSON();
    return data === value ? { ...value } : data;
  } catch (error) {
    throw new ValueError(`has a toJSON that throws: ${messageOf(error)}`);
  }
}

export function checkDepth(depth: number, limit: number): void {
  if (depth > limit) throw new ValueError(`is nested more than ${limit} levels deep, or contains itself`);
}

/** Describes a value for a message. Text is left out, as it may be private. */
export function kindOf(value: unknown): string {
  if (value == null) return String(value);
  if (typeof value === 'number') return `the number ${Object.is(value, -0) ? '-0' : value}`;
  if (typeof value === 'bigint') return `the integer ${value}`;
  if (typeof value !== 'object') return `a ${typeof value}`;
  if (value instanceof Uint8Array) return 'binary data';
  if (value instanceof Decimal) return `the decimal ${String(value).slice(0, 80)}`;
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
  return `${/^[AEIO]/.test(kind) ? 'an' : 'a'} ${kind}`;
}
