import type { Document } from 'mongodb';
import type { EntryId, IdValue } from '../../query/ids.js';
import type { Mapping } from '../mapping.js';
import { DECODERS } from '../shared/column-types.js';
import { int64, ValueError, wellFormed } from '../shared/values.js';
import { encoding, idPropertiesOf, type RecordedChange } from '../tables.js';
import { decimalOf, keyFieldOf, nativeOf, partsOf, plain, stored } from './values.js';

/** How the documents of a collection hold the ids of a run of changes. */
export interface MongoKey {
  /** The field that holds the whole id. */
  readonly field: string;
  /** Those that `idIn` reads. */
  readonly fields: readonly string[];
  /** Each is tried for the documents that those before it have not found. They may find others too. */
  readonly filters: readonly ((changes: readonly RecordedChange[]) => Document)[];
  /** The value of `field` in a new document. */
  stored(change: RecordedChange): unknown;
  /** The id that a load would give the document, if it could load it. */
  idIn(document: Document): EntryId | undefined;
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
  const spellings = (change: RecordedChange) => encoding(change, () => spellingsOf(mapping, field, change.id));
  return {
    field,
    fields: [field],
    filters: [(changes) => ({ [field]: { $in: changes.flatMap(spellings) } })],
    stored: (change) => stored(change.id, mapping.typeOf(field)),
    idIn: (document) => loaded(mapping, field, document[field]),
  };
}

/** A new document has the parts as its `_id`, and as fields. One that was there before may have them as either. */
function compoundKey(mapping: Mapping, parts: readonly string[]): MongoKey {
  const partOf = ({ id }: RecordedChange, at: number) => (id as IdValue[])[at];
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
      Object.fromEntries(parts.map((name, at) => [name, stored(partOf(change, at), mapping.typeOf(name))])),
    idIn(document) {
      const holder = { ...partsOf(document._id, parts), ...document };
      const id = parts.map((name) => loaded(mapping, name, holder[name]));
      return id.every((part) => part !== undefined) ? id : undefined;
    },
  };
}

/** The values that a load may have turned into this one. MongoDB compares numbers of all types by their value. */
function spellingsOf(mapping: Mapping, field: string, value: unknown): unknown[] {
  const type = mapping.typeOf(field);
  const converted = typeof value !== 'string' && (type === 'number' || type === 'bigint');
  const others = converted ? [String(value as number)] : [nativeOf(value), decimalOf(value)];
  return [checked(stored(value, type)), ...others.filter((other) => other !== undefined)];
}

/** The driver would send another id in place of these. */
function checked(value: unknown): unknown {
  if (typeof value === 'string') return wellFormed(value);
  return typeof value === 'bigint' ? int64(value) : value;
}

function loaded(mapping: Mapping, field: string, value: unknown): IdValue | undefined {
  const type = mapping.typeOf(field);
  try {
    const id = type && value != null ? DECODERS[type](plain(value)) : plain(value);
    return typeof id === 'object' ? undefined : (id as IdValue);
  } catch (error) {
    if (error instanceof ValueError) return undefined;
    throw error;
  }
}
