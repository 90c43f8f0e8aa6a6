import { BSON, type Document } from 'mongodb';
import { STAMP } from '../../archive/database/layout.js';
import { Refusal } from '../../archive/database/refusal.js';
import { DocumentEncoder } from '../../archive/mongo/mongo-document.js';
import type { Run } from '../database/database.js';
import type { Mapping } from '../database/mapping.js';
import { encoding } from '../database/net-changes.js';
import type { DataChange } from '../sync-endpoint.js';
import { keyFieldOf, stored } from './mongo-values.js';

// Well inside the 16 MiB and 100,000 statements that one command may have.
const COMMAND_BYTES = 8 * 2 ** 20;
const COMMAND_STATEMENTS = 10_000;

const encoder = new DocumentEncoder();

/** Which of these values a field has in the collection. */
type Among = (field: string, values: unknown[]) => Promise<unknown[]>;

/** The commands that make a run's changes. */
export async function commandsOf({ mapping, changes }: Run, among: Among): Promise<Document[]> {
  const { idProperty, operation } = changes[0]!;
  const key = keyFieldOf(mapping, idProperty);
  // An ObjectId or a UUID is loaded as its text, and only the collection knows which of the two an id was.
  const natives = changes.flatMap(({ id }) => nativeOf(id) ?? []);
  const found = new Map((natives.length > 0 ? await among(key, natives) : []).map((id) => [String(id), id]));

  const chunks: Document[][] = [];
  let bytes = Infinity;
  for (const change of changes) {
    encoding(change, () => {
      const q = { [key]: found.get(change.id as string) ?? stored(change.id, mapping.typeOf(key)) };
      const { size, ...statement } = operation === 'remove' ? { limit: 1, size: 1024 } : upsertOf(change, mapping, key);
      if (bytes + size > COMMAND_BYTES || chunks.at(-1)!.length === COMMAND_STATEMENTS) {
        chunks.push([]);
        bytes = 0;
      }
      chunks.at(-1)!.push({ q, ...statement });
      bytes += size;
    });
  }
  const { table } = mapping;
  return chunks.map((all) =>
    operation === 'remove' ? { delete: table, deletes: all } : { update: table, updates: all },
  );
}

function nativeOf(id: unknown): object | undefined {
  if (typeof id !== 'string') return undefined;
  if (/^[\da-f]{24}$/.test(id)) return BSON.ObjectId.createFromHexString(id);
  return /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/.test(id) ? new BSON.UUID(id) : undefined;
}

/** A field that the entry never had a property for is left alone. */
function upsertOf({ id, idProperty, properties, unset }: DataChange, mapping: Mapping, key: string) {
  const fields = Object.entries(properties).flatMap(([property, value]) => {
    const field = mapping.columnOf(property);
    try {
      if (/^\$|\.|^$/.test(field)) throw new Refusal('has a name that MongoDB would take for a path or an operator');
      return property === idProperty || field === '_id' ? [] : [[field, stored(value, mapping.typeOf(field))] as const];
    } catch (error) {
      throw Refusal.under(property, error);
    }
  });
  const { document, bytes } = encoder.encode(
    { entry: properties, id, stamp: 0, properties: Object.fromEntries(fields) },
    key,
  );
  const { _id, [STAMP]: _stamp, ...$set } = document;
  const $unset = Object.fromEntries(unset.map((property) => [mapping.columnOf(property), true]));
  // As in an archive, a new document also has the id under its own name, by which an undeclared type finds it again.
  const $setOnInsert = mapping.columnOf(idProperty) === key ? {} : { [idProperty]: id };
  return { u: { $set, $unset, $setOnInsert }, upsert: true, size: bytes + 1024 };
}
