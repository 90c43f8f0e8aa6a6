import type { Document } from 'mongodb';
import { type EntryId, type IdValue, idValueOf } from '../../query/ids.js';
import { plainOf } from '../../query/typed-values.js';
import type { Mapping } from '../mapping.js';
import { DECODERS } from '../shared/column-types.js';
import { ValueError, wellFormed } from '../shared/values.js';
import { encoding, idPropertiesOf, type RecordedChange } from '../tables.js';
import { bsonOf, decimalOf, idValueIn, keyFieldOf, nativeOf, partsOf, plain, stored, typedIdOf } from './values.js';

/** How the documents of a collection hold the ids of a run of changes. */
export interface MongoKey {
  /** The field that holds the whole id. */
  readonly field: string;
  /** Those that `idsIn` reads. */
  readonly fields: readonly string[];
  /** Each is tried for the documents that those before it have not found. They may find others too. */
  readonly filters: readonly ((changes: readonly RecordedChange[]) => Document)[];
  /** The value of `field` in a new document. */
  stored(change: RecordedChange): unknown;
  /** The id that a load would give the document, if it could load it, and that of an entry which holds its types. */
  idsIn(document: Document): EntryId[];
}

export function mongoKey(mapping: Mapping, sample: RecordedChange): MongoKey {
  const properties = idPropertiesOf(sample);
  if (properties.length === 1) return singleKey(mapping, keyFieldOf(mapping, sample.idProperty));
  return compoundKey(
    mapping,
    properties.map((name) => mapping.columnOf(name)),
  );
}

function singleKey(mapping: Mapping, field: string): MongoKey {
  const idOf = ({ id, idProperty, properties }: RecordedChange) => typedIdOf(id, properties[idProperty]);
  const spellings = (change: RecordedChange) => encoding(change, () => spellingsOf(mapping, field, idOf(change)));
  return {
    field,
    fields: [field],
    filters: [(changes) => ({ [field]: { $in: changes.flatMap(spellings) } })],
    stored: (change) => bsonOf(stored(idOf(change), mapping.typeOf(field))),
    idsIn: (document) => idsIn(mapping, [field], document).map(([id]) => id!),
  };
}

/** A new document has the parts as its `_id`, and as fields. One that was there before may have them as either. */
function compoundKey(mapping: Mapping, parts: readonly string[]): MongoKey {
  const partOf = (change: RecordedChange, at: number) =>
    typedIdOf((change.id as IdValue[])[at], change.properties[idPropertiesOf(change)[at]!]);
  const spellings = (change: RecordedChange, at: number) =>
    encoding(change, () => spellingsOf(mapping, parts[at]!, partOf(change, at)));
  const idsOf = (change: RecordedChange) =>
    parts.reduce<Document[]>(
      (ids, name, at) => ids.flatMap((id) => spellings(change, at).map((value) => ({ ...id, [name]: value }))),
      [{}],
    );
  return {
    field: '_id',
    fields: ['_id', ...parts],
    filters: [(changes) => ({ _id: { $in: changes.flatMap(idsOf) } }), (changes) => ({ $or: changes.flatMap(idsOf) })],
    stored: (change) =>
      Object.fromEntries(parts.map((name, at) => [name, bsonOf(stored(partOf(change, at), mapping.typeOf(name)))])),
    idsIn: (document) => idsIn(mapping, parts, { ...partsOf(document._id, parts), ...document }),
  };
}

/** The values that a load may have turned into this one. MongoDB compares numbers of all types by their value. */
function spellingsOf(mapping: Mapping, field: string, value: unknown): unknown[] {
  const type = mapping.typeOf(field);
  const converted = typeof value !== 'string' && (type === 'number' || type === 'bigint');
  const others = converted
    ? [String(value as number)]
    : [plainOf(value), nativeOf(value), decimalOf(value)].filter((other) => other !== value);
  return [checked(stored(value, type)), ...others.filter((other) => other !== undefined)];
}

/** The driver would send another id in place of these. */
function checked(value: unknown): unknown {
  return typeof value === 'string' ? wellFormed(value) : bsonOf(value);
}

function idsIn(mapping: Mapping, fields: readonly string[], holder: Document): IdValue[][] {
  const asLoaded = fields.map((name) => loaded(mapping, name, holder[name]));
  if (asLoaded.includes(undefined)) return [];
  return [asLoaded, fields.map((name) => idValueIn(holder[name]))] as IdValue[][];
}

function loaded(mapping: Mapping, field: string, value: unknown): IdValue | undefined {
  const type = mapping.typeOf(field);
  try {
    const id = idValueOf(type && value != null ? DECODERS[type](plain(value)) : plain(value));
    return typeof id === 'object' ? undefined : (id as IdValue);
  } catch (error) {
    if (error instanceof ValueError) return undefined;
    throw error;
  }
}
