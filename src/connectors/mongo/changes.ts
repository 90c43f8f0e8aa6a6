import type { Document } from 'mongodb';
import { keyOfId } from '../../query/ids.js';
import type { Mapping } from '../mapping.js';
import { STAMP } from '../shared/archive-layout.js';
import { ValueError } from '../shared/values.js';
import { encoding, type RecordedChange, type Run } from '../tables.js';
import type { KeyedCollection } from './collection.js';
import { perCommand } from './connection.js';
import { DocumentEncoder } from './document.js';
import { reasonOf, type WriteError } from './faults.js';
import { type MongoKey, mongoKey } from './key.js';
import { bsonOf, stored, typedIdOf, typedLike } from './values.js';

const encoder = new DocumentEncoder();

const NO_PLAIN_NAME = /^\$|\.|^$|\0/;
const STATEMENT_BYTES = 1024;

/** Deletes nothing, but waits for the replicas to have an earlier attempt that deleted the document. */
const NO_DELETE = { q: { _id: { $exists: false } }, limit: 0 };

interface Statement {
  readonly change: RecordedChange;
  readonly body: Document;
  readonly bytes: number;
}

/** Makes a run's changes. It names only documents that it has read, so that no collation decides which is an id's. */
export async function writeRun(collection: KeyedCollection, run: Run, signal: AbortSignal): Promise<void> {
  const { mapping, changes } = run;
  const key = mongoKey(mapping, changes[0]!);
  const found = await documentsOf(collection, run, key);

  const [deletes, updates, inserts]: [Statement[], Statement[], Statement[]] = [[], [], []];
  for (const change of changes) {
    const old = found.get(keyOfId(change.id));
    const q = old && { _id: { $eq: old._id as unknown }, [key.field]: { $eq: old[key.field] as unknown } };
    encoding(change, () => {
      if (change.operation === 'remove') deletes.push({ change, body: q ? { q, limit: 1 } : NO_DELETE, bytes: 0 });
      else if (q) updates.push(updateOf(change, mapping, key, old, q));
      else inserts.push(insertOf(change, mapping, key));
    });
  }

  async function send(statements: Statement[], command: (bodies: Document[]) => Promise<WriteError[]>) {
    for (const chunk of perCommand(statements, ({ bytes }) => bytes + STATEMENT_BYTES)) {
      signal.throwIfAborted();
      const [error] = await command(chunk.map(({ body }) => body));
      if (!error) continue;
      encoding(chunk[error.index]!.change, () => {
        throw new ValueError(`MongoDB says: ${reasonOf(error)}`);
      });
    }
  }
  await send(deletes, (bodies) => collection.delete(bodies));
  // An update may give up a unique value that a new document takes.
  await send(updates, (bodies) => collection.update(bodies, signal));
  await send(inserts, (bodies) => collection.insert(bodies));
}

/** The documents as they are now, by exact id. Only they know which text was an ObjectId, a UUID or a decimal. */
async function documentsOf(collection: KeyedCollection, { mapping, changes }: Run, key: MongoKey) {
  const fields = [...new Set(changes.flatMap((change) => (change.operation === 'remove' ? [] : changedIn(change))))]
    .map((name) => mapping.columnOf(name))
    .filter((name) => !NO_PLAIN_NAME.test(name));
  const projection = Object.fromEntries([...key.fields, ...fields].map((name) => [name, 1]));
  const found = new Map<unknown, Document>();
  for (const filterFor of key.filters) {
    const missing = changes.filter(({ id }) => !found.has(keyOfId(id)));
    if (missing.length === 0) break;
    for (const document of await collection.find(filterFor(missing), projection)) {
      for (const id of key.idsIn(document)) if (!found.has(keyOfId(id))) found.set(keyOfId(id), document);
    }
  }
  return found;
}

const changedIn = ({ changed, properties }: RecordedChange) => changed ?? Object.keys(properties);

function updateOf(change: RecordedChange, mapping: Mapping, key: MongoKey, old: Document, q: Document): Statement {
  const { fields, bytes } = fieldsOf(change, changedIn(change), mapping, key, old);
  const gone = change.unset.map((property) => fieldOf(mapping, property)).filter((field) => field !== '_id');
  const $unset = Object.fromEntries(gone.map((field) => [field, true]));
  const $set = change.unset.includes('_id') ? { ...fields, ...ownIdOf(change, mapping, key) } : fields;
  return { change, body: { q, u: { $set, $unset } }, bytes };
}

function insertOf(change: RecordedChange, mapping: Mapping, key: MongoKey): Statement {
  const { fields, bytes } = fieldsOf(change, Object.keys(change.properties), mapping, key, {});
  return { change, body: { [key.field]: key.stored(change), ...ownIdOf(change, mapping, key), ...fields }, bytes };
}

/** As in an archive, a new document also has the id under its own name, by which an undeclared type finds it again. */
function ownIdOf({ id, idProperty, properties }: RecordedChange, mapping: Mapping, key: MongoKey): Document {
  return typeof id === 'object' || mapping.columnOf(idProperty) === key.field
    ? {}
    : { [idProperty]: bsonOf(typedIdOf(id, properties[idProperty])) };
}

function fieldsOf(change: RecordedChange, names: readonly string[], mapping: Mapping, key: MongoKey, old: Document) {
  const { id, idProperty, properties } = change;
  const values = names.flatMap((property) => {
    const field = fieldOf(mapping, property);
    if (property === idProperty || field === '_id') return [];
    try {
      return [[field, typedLike(stored(properties[property], mapping.typeOf(field)), old[field])] as const];
    } catch (error) {
      throw ValueError.under(property, error);
    }
  });
  const row = { entry: properties, id, stamp: 0, properties: Object.fromEntries(values) };
  const { document, bytes } = encoder.encode(row, key.field);
  const { _id, [STAMP]: _stamp, ...fields } = document;
  return { fields, bytes };
}

function fieldOf(mapping: Mapping, property: string): string {
  const field = mapping.columnOf(property);
  if (!NO_PLAIN_NAME.test(field)) return field;
  throw ValueError.under(property, new ValueError('has a name that MongoDB would take for a path or an operator'));
}
