import { BSON, type Document } from 'mongodb';
import { SpaceUnitError } from '../../common/errors.js';
import { USUAL_IDS, usualIdPropertyOf } from '../../query/ids.js';
import { keyOf } from '../../query/values.js';
import type { Mapping } from '../mapping.js';
import { EXPIRY, STAMP } from '../shared/archive-layout.js';
import { ValueError } from '../shared/values.js';
import type { LoadedType } from '../tables.js';
import { AS_STORED, decode, FOR_ENTRY } from './decode.js';
import { keyFieldOf, partsOf, plain } from './values.js';

/** Makes entries of raw documents. It fails with the document and the field that an entry cannot hold. */
export function entryMaker(mapping: Mapping, type: LoadedType): (raw: Document) => object {
  const entryOf = entryOfFields(mapping, type);
  return (raw) => {
    try {
      return entryOf(decode(raw, FOR_ENTRY));
    } catch (error) {
      if (!(error instanceof ValueError)) throw error;
      const { _id } = decode(raw, AS_STORED);
      const id = _id instanceof BSON.Long ? _id.toString() : BSON.EJSON.stringify(_id ?? null).slice(0, 200);
      throw new SpaceUnitError(`In the document with _id ${id}, ${error.explanation}`);
    }
  };
}

/** Each document is judged by itself. `_id` becomes a property only where no other holds the id. */
function entryOfFields(mapping: Mapping, type: LoadedType): (document: Document) => object {
  const entryOf = mapping.entryMaker();
  const keepsId = mapping.columns.some(({ name }) => name === '_id');
  const idProperty = type.idProperty ?? USUAL_IDS.find((name) => mapping.statedColumnOf(name));
  const parts = idProperty?.split(', ').map((name) => mapping.columnOf(name)) ?? [];
  return (document) => {
    const { _id, [STAMP]: _stamp, [EXPIRY]: _expiry, ...fields } = plain(document) as Record<string, unknown>;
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
