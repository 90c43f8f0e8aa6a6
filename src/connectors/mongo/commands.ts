import type { Document } from 'mongodb';
import { keyOfId } from '../../query/ids.js';
import { STAMP } from '../shared/archive-layout.js';
import { ValueError } from '../shared/values.js';
import { perCommand } from './connection.js';
import { DocumentEncoder } from './document.js';
import { encoding, type RecordedChange, type Run } from '../tables.js';
import type { Mapping } from '../mapping.js';
import { type MongoKey, mongoKey } from './key.js';
import { stored, typedLike } from './values.js';

const encoder = new DocumentEncoder();

const NO_PLAIN_NAME = /^\$|\.|^$|\0/;

/** Reads documents of the collection, with each value in its BSON type. */
type Find = (filter: Document, projection: Document) => Promise<Document[]>;

/** The commands that make a run's changes. */
export async function commandsOf({ mapping, changes }: Run, find: Find): Promise<Document[]> {
  const { operation } = changes[0]!;
  const key = mongoKey(mapping, changes[0]!);
  const found = await documentsOf({ mapping, changes }, key, find);

  const statements = changes.map((change) =>
    encoding(change, () => {
      const old = found.get(keyOfId(change.id)) ?? {};
      const q = { [key.field]: (old[key.field] as unknown) ?? key.stored(change) };
      const { size, ...rest } =
        operation === 'remove' ? { limit: 1, size: 1024 } : upsertOf(change, mapping, key.field, old);
      return { size, statement: { q, ...rest } };
    }),
  );
  return perCommand(statements, ({ size }) => size).map((chunk) => {
    const all = chunk.map(({ statement }) => statement);
    return operation === 'remove' ? { delete: mapping.table, deletes: all } : { update: mapping.table, updates: all };
  });
}

/** The documents as they are now, by id. Only they know which text was an ObjectId, a UUID or a decimal. */
async function documentsOf({ mapping, changes }: Run, key: MongoKey, find: Find): Promise<Map<unknown, Document>> {
  const fields = [
    ...new Set(changes.flatMap(({ operation, properties }) => (operation === 'remove' ? [] : Object.keys(properties)))),
  ]
    .map((name) => mapping.columnOf(name))
    .filter((name) => !NO_PLAIN_NAME.test(name));
  const projection = Object.fromEntries([...key.fields, ...fields].map((name) => [name, 1]));
  const found = new Map<unknown, Document>();
  for (const filterFor of key.filters) {
    const missing = changes.filter(({ id }) => !found.has(keyOfId(id)));
    const filter = missing.length > 0 && filterFor(missing);
    if (filter) for (const document of await find(filter, projection)) found.set(keyOfId(key.idIn(document)), document);
  }
  return found;
}

/** A field that the entry never had a property for is left alone. */
function upsertOf({ id, idProperty, properties, unset }: RecordedChange, mapping: Mapping, key: string, old: Document) {
  const fields = Object.entries(properties).flatMap(([property, value]) => {
    const field = mapping.columnOf(property);
    try {
      if (NO_PLAIN_NAME.test(field))
        throw new ValueError('has a name that MongoDB would take for a path or an operator');
      if (property === idProperty || field === '_id') return [];
      return [[field, typedLike(stored(value, mapping.typeOf(field)), old[field])] as const];
    } catch (error) {
      throw ValueError.under(property, error);
    }
  });
  const { document, bytes } = encoder.encode(
    { entry: properties, id, stamp: 0, properties: Object.fromEntries(fields) },
    key,
  );
  const { _id, [STAMP]: _stamp, ...$set } = document;
  const gone = unset.map((property) => mapping.columnOf(property));
  const $unset = Object.fromEntries(gone.filter((field) => field !== '_id').map((field) => [field, true]));
  // As in an archive, a new document also has the id under its own name, by which an undeclared type finds it again.
  const ownId = typeof id === 'object' || mapping.columnOf(idProperty) === key ? {} : { [idProperty]: id };
  const u = gone.includes('_id') ? { $set: { ...$set, ...ownId }, $unset } : { $set, $unset, $setOnInsert: ownId };
  return { u, upsert: true, size: bytes + 1024 };
}
