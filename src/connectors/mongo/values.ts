import { isDeepStrictEqual } from 'node:util';
import { BSON } from 'mongodb';
import { messageOf } from '../../common/errors.js';
import { Decimal } from '../../query/decimal.js';
import { idValueOf } from '../../query/ids.js';
import { ObjectId, plainOf, TypedValue } from '../../query/typed-values.js';
import { valuesEqual } from '../../query/values.js';
import type { Mapping } from '../mapping.js';
import type { ColumnType } from '../shared/column-types.js';
import { integerOf, isInt64, isPlainObject, ValueError } from '../shared/values.js';

const DECIMAL = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;

/** The field that holds a type's id. */
export function keyFieldOf(mapping: Mapping, idProperty: string): string {
  return mapping.statedColumnOf(idProperty)?.name ?? '_id';
}

/** The id that a compound `_id` stands for: it has exactly these fields, in their order. */
export function partsOf(_id: unknown, fields: readonly string[]): Record<string, unknown> | undefined {
  return isFields(_id) && isDeepStrictEqual(Object.keys(_id), fields) ? _id : undefined;
}

/** Turns the driver's own classes into values that a space can copy and query, in place. */
export function plain(value: unknown): unknown {
  if (typeof value === 'bigint') return integerOf(value);
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof BSON.ObjectId || value instanceof BSON.Decimal128 || value instanceof BSON.UUID)
    return value.toString();
  if (value instanceof BSON.Binary) return Buffer.from(value.value());
  if (value instanceof BSON.Int32 || value instanceof BSON.Double) return value.value;
  if (isLong(value)) return integerOf(value.toBigInt());
  if (value instanceof BSON.BSONSymbol) return value.value;
  if (value instanceof BSON.BSONValue) return regExpOf(value) ?? BSON.EJSON.serialize(value, { relaxed: false });
  if (value instanceof Date && Number.isNaN(value.getTime()))
    throw new ValueError('is a date beyond the range of a Date');
  if (Array.isArray(value) || isPlainObject(value)) {
    const holder = value as Record<string, unknown>;
    for (const name of Object.keys(holder)) {
      try {
        holder[name] = plain(holder[name]);
      } catch (error) {
        throw ValueError.under(Array.isArray(value) ? Number(name) : name, error);
      }
    }
  }
  return value;
}

/** Undefined unless JavaScript has the flags, and takes the pattern. */
function regExpOf(value: BSON.BSONValue): RegExp | undefined {
  if (!(value instanceof BSON.BSONRegExp) || /[^ims]/.test(value.options)) return undefined;
  try {
    return new RegExp(value.pattern, value.options);
  } catch {
    return undefined;
  }
}

/** A value in its BSON type. A number with more than the 34 digits of a Decimal128 is text. Any other value is itself. */
export function bsonOf(value: unknown): unknown {
  if (typeof value === 'bigint' && isInt64(value)) return value;
  if (typeof value === 'bigint' || value instanceof Decimal) return decimal128Of(String(value)) ?? String(value);
  if (value instanceof ObjectId) return BSON.ObjectId.createFromHexString(value.$oid);
  return value instanceof TypedValue ? BSON.EJSON.deserialize({ ...(value as object) }, { relaxed: false }) : value;
}

/** The ObjectId, Date or other value that an id stands for, if its property holds one. */
export function typedIdOf(id: unknown, property: unknown): unknown {
  return typeof property !== 'number' && property != null && valuesEqual(idValueOf(property), id) ? property : id;
}

/** The id that a stored value stands for, where an entry has had it in its type. */
export function idValueIn(stored: unknown): unknown {
  return idValueOf(stored instanceof BSON.Decimal128 ? new Decimal(stored.toString()) : plain(stored));
}

/** The way back, for the types that are text in an entry. */
export function stored(value: unknown, type: ColumnType | undefined): unknown {
  try {
    if (value != null && type === 'decimal') return new BSON.Decimal128(String(value as string));
    return value != null && type === 'object-id' ? BSON.ObjectId.createFromHexString(plainOf(value) as string) : value;
  } catch (error) {
    throw new ValueError(`is no ${type}: ${messageOf(error)}`);
  }
}

/** Gives a value the BSON types of the one that it replaces, where they can hold it. An entry has lost them. */
export function typedLike(value: unknown, old: unknown): unknown {
  if (Array.isArray(value) && Array.isArray(old)) return value.map((item, at) => typedLike(item, old[at] ?? old[0]));
  if (!(old instanceof BSON.BSONValue)) {
    if (!isFields(value) || !isFields(old)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, typedLike(item, old[name])]));
  }
  if (isDeepStrictEqual(value, plain(old))) return old;
  if (old instanceof BSON.ObjectId || old instanceof BSON.UUID) return nativeOf(value) ?? value;
  if (old instanceof BSON.Decimal128 && DECIMAL.test(typeof value === 'object' ? '' : String(value as string))) {
    return stored(value, 'decimal');
  }
  if (old instanceof BSON.Double && typeof value === 'number') return new BSON.Double(value);
  return isLong(old) && Number.isSafeInteger(value) ? BigInt(value as number) : value;
}

/** The ObjectId or UUID that would be loaded as this text. */
export function nativeOf(text: unknown): object | undefined {
  if (typeof text !== 'string') return undefined;
  if (/^[\da-f]{24}$/.test(text)) return BSON.ObjectId.createFromHexString(text);
  return /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(text) ? new BSON.UUID(text) : undefined;
}

/** The decimal that would be loaded as this text. */
export function decimalOf(text: unknown): object | undefined {
  return typeof text === 'string' && DECIMAL.test(text) ? decimal128Of(text) : undefined;
}

function decimal128Of(text: string): BSON.Decimal128 | undefined {
  try {
    return new BSON.Decimal128(text);
  } catch {
    return undefined;
  }
}

export function isFields(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && isPlainObject(value);
}

/** A Timestamp is an instance of Long too. */
function isLong(value: object): value is BSON.Long {
  return value instanceof BSON.Long && !(value instanceof BSON.Timestamp);
}
