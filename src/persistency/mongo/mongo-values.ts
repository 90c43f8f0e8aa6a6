import { BSON, type Document } from 'mongodb';
import { STAMP } from '../../archive/database/layout.js';
import { Refusal } from '../../archive/database/refusal.js';
import { isPlainObject } from '../../archive/database/values.js';
import { messageOf } from '../../common/errors.js';
import { keyOf } from '../../query/values.js';
import type { LoadedType } from '../data-source.js';
import { type ColumnType, integerOf } from '../database/column-types.js';
import type { Mapping } from '../database/mapping.js';
import { usualIdAmong } from '../load/usual-id.js';

/** The field that holds a type's id. */
export function keyFieldOf(mapping: Mapping, idProperty: string): string {
  return mapping.statedColumnOf(idProperty)?.name ?? '_id';
}

export function entryMaker(mapping: Mapping, type: LoadedType): (document: Document) => object {
  const entryOf = mapping.entryMaker();
  let { idProperty } = type;
  return (document) => {
    const { _id, [STAMP]: _stamp, ...fields } = plain(document) as Record<string, unknown>;
    idProperty ??= usualIdAmong(Object.keys(document).map((name) => mapping.propertyOf(name))) ?? '_id';
    if (idProperty === '_id' || mapping.columns.some(({ name }) => name === '_id')) return entryOf({ _id, ...fields });
    if (keyFieldOf(mapping, idProperty) !== '_id') return entryOf(fields);
    if (fields[idProperty] === undefined || keyOf(fields[idProperty]) === keyOf(_id)) {
      return entryOf({ [idProperty]: _id, ...fields });
    }
    throw Refusal.under(
      idProperty,
      new Refusal(`differs from _id. If it is the id, map a column named "${idProperty}"`),
    );
  };
}

/** Turns the driver's own classes into values that a space can copy and query, in place. */
function plain(value: unknown): unknown {
  if (typeof value === 'bigint') return integerOf(value);
  if (typeof value !== 'object' || value === null) return value;
  if (value instanceof BSON.ObjectId || value instanceof BSON.Decimal128 || value instanceof BSON.UUID)
    return value.toString();
  if (value instanceof BSON.Binary) return Buffer.from(value.value());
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
    throw new Refusal(`is no ${type}: ${messageOf(error)}`);
  }
}
