import { isDeepStrictEqual } from 'node:util';
import { compareNumbers, Decimal, simplest } from './decimal.js';
import type { Properties } from './syntax.js';
import { plainOf, TypedValue } from './typed-values.js';

/** The kinds of value, in the order in which they sort. */
export const Kind = { absent: 0, boolean: 1, numeric: 2, text: 3, bytes: 4, other: 5 } as const;
export type Kind = (typeof Kind)[keyof typeof Kind];

export type Key = null | boolean | number | bigint | string | symbol;

type Numeric = number | bigint | Date | Decimal;

/** The key that all values of the kind `other` share: only `valuesEqual` tells them apart. */
export const OTHER_KEY = Symbol('other');

export function kindOf(value: unknown): Kind {
  if (typeof value === 'number') return Number.isNaN(value) ? Kind.absent : Kind.numeric;
  if (typeof value === 'string') return Kind.text;
  if (typeof value === 'boolean') return Kind.boolean;
  if (value == null) return Kind.absent;
  if (typeof value === 'bigint') return Kind.numeric;
  if (value instanceof Date) return kindOf(value.getTime());
  if (value instanceof TypedValue) return value.plain === value ? Kind.numeric : kindOf(value.plain);
  return value instanceof Uint8Array ? Kind.bytes : Kind.other;
}

/** A total order: by kind, then by value. Absent values tie, and so do all of the kind `other`. */
export function compareValues(a: unknown, b: unknown): number {
  if (a === b) return 0;
  if (typeof a === 'number' && typeof b === 'number') {
    if (a < b) return -1;
    if (a > b) return 1;
  } else if (typeof a === 'string' && typeof b === 'string') {
    return compareText(a, b);
  } else if (typeof a === 'boolean' && typeof b === 'boolean') {
    return a ? 1 : -1;
  }
  return compareByKind(a, b);
}

function compareByKind(a: unknown, b: unknown): number {
  const kind = kindOf(a);
  const difference = kind - kindOf(b);
  if (difference !== 0) return difference;
  if (kind === Kind.text) return compareText(plainOf(a) as string, plainOf(b) as string);
  if (kind === Kind.bytes) return Buffer.compare(plainOf(a) as Uint8Array, plainOf(b) as Uint8Array);
  if (kind !== Kind.numeric) return 0;
  if (a instanceof Decimal || b instanceof Decimal)
    return compareNumbers(numberIn(a as Numeric), numberIn(b as Numeric));
  // `<` compares a number with a bigint exactly, and a Date by its milliseconds.
  const x = (a as Numeric).valueOf();
  const y = (b as Numeric).valueOf();
  return x < y ? -1 : x > y ? 1 : 0;
}

function numberIn(value: Numeric): number | bigint | Decimal {
  return value instanceof Date ? value.getTime() : value;
}

function compareText(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  for (let index = 0; index < shared; index++) {
    const x = a.charCodeAt(index);
    const y = b.charCodeAt(index);
    if (x !== y) return codePointRank(x) - codePointRank(y);
  }
  return a.length - b.length;
}

/** Surrogates stand for code points above every other UTF-16 unit. */
function codePointRank(unit: number): number {
  return unit >= 0xd800 && unit <= 0xdfff ? unit + 0x10000 : unit;
}

/** Equality that agrees with `compareValues` and `keyOf` on scalars, and looks inside everything else. */
export function valuesEqual(a: unknown, b: unknown): boolean {
  return a === b || (compareValues(a, b) === 0 && (kindOf(a) !== Kind.other || contentsEqual(a, b)));
}

/** Ignores the classes of objects, which not every store keeps. Loops, since a graph can be deeper than the stack. */
function contentsEqual(left: unknown, right: unknown): boolean {
  const pending: [unknown, unknown][] = [[left, right]];
  const met = new Map<object, Set<object>>();
  for (const [a, b] of pending) {
    if (a === b) continue;
    if (compareValues(a, b) !== 0) return false;
    if (kindOf(a) !== Kind.other) continue;
    if (!(isRecord(a) && isRecord(b)) && !(Array.isArray(a) && Array.isArray(b) && a.length === b.length)) {
      if (isDeepStrictEqual(a, b)) continue;
      return false;
    }
    const partners = met.get(a) ?? new Set();
    if (partners.has(b)) continue;
    met.set(a, partners.add(b));
    const members = new Map<string, unknown>(Object.entries(b));
    for (const [name, value] of Object.entries(a)) {
      pending.push([value, members.get(name)]);
      members.delete(name);
    }
    for (const value of members.values()) pending.push([undefined, value]);
  }
  return true;
}

function isRecord(value: unknown): value is Properties {
  return Object.prototype.toString.call(value) === '[object Object]';
}

/** A Map key that two scalars share exactly when they are equal. It is null for every absent value. */
export function keyOf(value: unknown): Key {
  // A leading NUL sets the keys of bytes and decimals apart from those of text.
  if (typeof value === 'string') return value.charCodeAt(0) === 0 ? `\0t${value}` : value;
  if (typeof value === 'number') return Number.isNaN(value) ? null : value;
  if (typeof value === 'boolean') return value;
  if (value == null) return null;
  if (typeof value === 'bigint') return compareValues(value, Number(value)) === 0 ? Number(value) : value;
  if (value instanceof Date) return keyOf(value.getTime());
  if (value instanceof Decimal) {
    const simple = simplest(value);
    return simple instanceof Decimal ? `\0d${String(simple)}` : keyOf(simple);
  }
  if (value instanceof TypedValue) return keyOf(value.plain);
  return value instanceof Uint8Array ? `\0b${Buffer.from(value).toString('latin1')}` : OTHER_KEY;
}
