import type { Document } from 'mongodb';
import type { EntryId, IdValue } from '../../query/ids.js';
import type { Mapping } from '../mapping.js';
import { encoding, idPropertiesOf, type RecordedChange } from '../tables.js';
import { keyFieldOf, nativeOf, partsOf, plain, stored } from './values.js';

/** How the documents of a collection hold the ids of a run of changes. */
export interface MongoKey {
  /** The field by which a statement names its document. */
  readonly field: string;
  /** Those that `idIn` reads. */
  readonly fields: readonly string[];
  /** Each is tried for the documents that those before it have not found. Undefined where no read is needed. */
  readonly filters: readonly ((changes: readonly RecordedChange[]) => Document | undefined)[];
  /** The value of `field` in a new document. */
  stored(change: RecordedChange): unknown;
  idIn(document: Document): EntryId;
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
  const storedId = (change: RecordedChange) => encoding(change, () => stored(change.id, mapping.typeOf(field)));
  function byId(changes: readonly RecordedChange[]) {
    const written = changes.filter(({ operation }) => operation !== 'remove');
    const ids = [...changes.flatMap(({ id }) => nativeOf(id) ?? []), ...written.map(storedId)];
    return ids.length > 0 ? { [field]: { $in: ids } } : undefined;
  }
  return {
    field,
    fields: [field],
    filters: [byId],
    stored: storedId,
    idIn: (document) => plain(document[field]) as IdValue,
  };
}

/** A new document has the parts as its `_id`, and as fields. One that was there before may have them as either. */
function compoundKey(mapping: Mapping, parts: readonly string[]): MongoKey {
  const storedPart = (change: RecordedChange, at: number) =>
    encoding(change, () => stored((change.id as IdValue[])[at], mapping.typeOf(parts[at]!)));
  const spellings = (change: RecordedChange, at: number) =>
    [storedPart(change, at), nativeOf((change.id as IdValue[])[at])].filter((value) => value !== undefined);
  const idsOf = (change: RecordedChange) =>
    parts.reduce<Document[]>(
      (ids, name, at) => ids.flatMap((id) => spellings(change, at).map((value) => ({ ...id, [name]: value }))),
      [{}],
    );
  return {
    field: '_id',
    fields: ['_id', ...parts],
    filters: [(changes) => ({ _id: { $in: changes.flatMap(idsOf) } }), (changes) => ({ $or: changes.flatMap(idsOf) })],
    stored: (change) => Object.fromEntries(parts.map((name, at) => [name, storedPart(change, at)])),
    idIn(document) {
      const holder = { ...partsOf(document._id, parts), ...document };
      return parts.map((name) => plain(holder[name]) as IdValue);
    },
  };
}
