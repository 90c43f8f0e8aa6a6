import { MongoServerError } from 'mongodb';
import { MongoConnection } from './connection.js';

/** Has a document for each type that was written behind, with the type's name as its `_id`. */
const RECORD = 'spaceunit_types';

/** Tells the collections that hold a space's types from the others of their database. */
export class TypeCollections extends MongoConnection {
  readonly #recorded = new Set<string>();

  async record(typeName: string): Promise<void> {
    if (this.#recorded.has(typeName)) return;
    const updates = [{ q: { _id: typeName }, u: { _id: typeName }, upsert: true }];
    const [error] = await this.command({ update: RECORD, updates });
    if (error) throw new MongoServerError(error);
    this.#recorded.add(typeName);
  }

  list(): Promise<{ name: string; isRecorded: boolean }[]> {
    return this.request(async (db, options) => {
      const all = await db.listCollections({}, { ...options, nameOnly: true, authorizedCollections: true }).toArray();
      const recorded = await db.collection<{ _id: string }>(RECORD).find({}, options).toArray();
      return all
        .filter(({ name }) => name !== RECORD && !name.startsWith('system.'))
        .map(({ name }) => ({ name, isRecorded: recorded.some(({ _id }) => _id === name) }));
    });
  }
}
