import { isDeepStrictEqual } from 'node:util';
import { BSON, type Document } from 'mongodb';
import { USUAL_IDS, usualIdPropertyOf } from '../../query/ids.js';
import { STAMP } from '../shared/archive-layout.js';
import { integerOf, isPlainObject, ValueError } from '../shared/values.js';
import { messageOf } from '../../common/errors.js';
import { keyOf } from '../../query/values.js';
import type { ColumnType } from '../shared/column-types.js';
import type { Mapping } from '../mapping.js';
import type { LoadedType } from '../tables.js';

const DECIMAL = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;

/** The field that holds a type's id. */
export function keyFieldOf(mapping: Mapping, idProperty: string): string {
  return mapping.statedColumnOf(idProperty)?.name ?? '_id';
}

/** The id that a compound `_id` stands for: it has exactly these fields, in their order. */
export function partsOf(_id: unknown, fields: readonly string[]): Record<string, unknown> | undefined {
  return isFields(_id) && isDeepStrictEqual(Object.keys(_id), fields) ? _id : undefined;
}

/** Each document is judged by itself. `_id` becomes a property only where no other holds the id. */
export function entryMaker(mapping: Mapping, type: LoadedType): (document: Document) => object {
  const entryOf = mapping.entryMaker();
  const keepsId = mapping.columns.some(({ name }) => name === '_id');
  const idProperty = type.idProperty ?? USUAL_IDS.find((name) => mapping.statedColumnOf(name));
  const parts = idProperty?.split(', ').map((name) => mapping.columnOf(name)) ?? [];
  return (document) => {
    const { _id, [STAMP]: _stamp, ...fields } = plain(document) as Record<string, unknown>;
    if (idProperty === '_id' || keepsId) return entryOf({ _id, ...fields });
    if (parts.length > 1) return entryOf({ ...partsOf(_id, parts), ...fields });
    if (idProperty === undefined) {
      // As written behind or archived, a document has its entry's id twice.
      const own = usualIdPropertyOf(fields);
      return entryOf(own !== undefined && keyOf(fields[own]) === keyOf(_id) ? fields : { _id, ...fields });
    }
    if (keyFieldOf(mapping, idProperty) !== '_id') return entryOf(fields);
    if (fields[idProperty] === undefined || keyOf(fields[idProperty]) === keyOf(_id)) {
      return entryOf({ [idProperty]: _id, ...fields });
    }
    throw ValueError.under(
      idProperty,
      new ValueError(`differs from _id. If it is the id, map a column named "${idProperty}"`),
    );
  };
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
  if (value instanceof BSON.BSONValue) return BSON.EJSON.serialize(value);
  if (Array.isArray(value) || isPlainObject(value)) {
    const holder = value as Record<string, unknown>;
    for (const name of Object.keys(holder)) holder[name] = plain(holder[name]);
  }
  return value;
}

/** The way back, for the types that are text in an entry. */
export function stored(value: unknown, type: ColumnType | undefined): unknown {
  try {
    if (value != null && type === 'decimal') return new BSON.Decimal128(String(value as string));
    return value != null && type === 'object-id' ? BSON.ObjectId.createFromHexString(value as string) : value;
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

function isFields(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && isPlainObject(value);
}

/** A Timestamp is an instance of Long too. */
function isLong(value: object): value is BSON.Long {
  return value instanceof BSON.Long && !(value instanceof BSON.Timestamp);
}
