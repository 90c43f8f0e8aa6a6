import type { CollectionInfo, Document } from 'mongodb';
import { SetupError } from '../../common/faults.js';
import type { MongoConnection } from './connection.js';
import { AS_STORED, decode } from './decode.js';
import { isUnauthorized, mayNeedTransaction, type WriteError } from './faults.js';

const TRANSACTIONS_AT_ONCE = 16;
/** Saves the second request that more than 101 documents would take. */
const MOST_FOUND = 100_000;

/** What the server says of a collection, or undefined if there is none. Some logins get no `options`. */
async function describeCollection(connection: MongoConnection, name: string) {
  const list = (detail: Document) =>
    connection.request((db, options) =>
      db.listCollections<CollectionInfo>({ name }, { ...detail, ...options }).toArray(),
    );
  const [found] = await list({}).catch((error: unknown) => {
    if (!isUnauthorized(error)) throw error;
    return list({ nameOnly: true, authorizedCollections: true });
  });
  return found;
}

/** A collection that is written by id. */
export class KeyedCollection {
  private constructor(
    private readonly connection: MongoConnection,
    readonly name: string,
    /** Behind a router any collection may be sharded at any time, and `_id` is then unique only within a shard. */
    readonly mayBeSharded: boolean,
    readonly isCollated: boolean,
  ) {}

  static async open(connection: MongoConnection, name: string): Promise<KeyedCollection> {
    const found = await describeCollection(connection, name);
    if (found?.type === 'timeseries' || found?.type === 'view') {
      const kind =
        found.type === 'view' ? 'a view' : 'a time-series collection, which cannot keep one document for each id';
      throw new SetupError(
        `"${name}" in ${connection.settings.location} is ${kind}. Replace it with an ordinary collection`,
      );
    }
    const { topology } = await connection.connect();
    return new KeyedCollection(connection, name, topology === 'router', found?.options?.collation !== undefined);
  }

  /** Each value is in its BSON type. Under a collation, the filter also finds what is only alike. */
  async find(filter: Document, projection: Document): Promise<Document[]> {
    const found = await this.connection.request((db, options) =>
      db
        .collection(this.name)
        .find(filter, { projection, raw: true, batchSize: MOST_FOUND, ...options })
        .toArray(),
    );
    return found.map((raw) => decode(raw, AS_STORED));
  }

  insert(documents: readonly Document[]): Promise<WriteError[]> {
    return this.#send({ insert: this.name }, 'documents', documents);
  }

  delete(statements: readonly Document[]): Promise<WriteError[]> {
    return this.#send({ delete: this.name }, 'deletes', this.#exact(statements));
  }

  /** MongoDB changes a shard key only in a transaction, and moves a document only for a statement that is alone. */
  async update(given: readonly Document[], signal: AbortSignal | undefined): Promise<WriteError[]> {
    const statements = this.#exact(given);
    const errors = await this.#send({ update: this.name }, 'updates', statements);
    if (!this.mayBeSharded || !errors.every(mayNeedTransaction)) return errors;
    const remaining: WriteError[] = [];
    for (let at = 0; at < errors.length; at += TRANSACTIONS_AT_ONCE) {
      signal?.throwIfAborted();
      const retry = async ({ index }: WriteError) => {
        const error = await this.connection.transact({ update: this.name, updates: [statements[index]] });
        if (error) remaining.push({ ...error, index });
      };
      await Promise.all(errors.slice(at, at + TRANSACTIONS_AT_ONCE).map(retry));
    }
    return remaining;
  }

  /** Resolves to the number of documents that the statements matched, or to undefined if they failed at one of them. */
  async updateMany(statements: readonly Document[]): Promise<number | undefined> {
    const updates = statements.map((statement) => ({ ...statement, multi: true }));
    const reply = await this.connection.change({ update: this.name, updates });
    return reply.writeErrors ? undefined : Number(reply.n);
  }

  /** Two shards can hold ids that the collation takes for one. Elsewhere the index on `_id` rules that out. */
  #exact(statements: readonly Document[]): readonly Document[] {
    if (!this.mayBeSharded || !this.isCollated) return statements;
    return statements.map((statement) => ({ ...statement, collation: { locale: 'simple' } }));
  }

  async #send(command: Document, list: string, items: readonly Document[]): Promise<WriteError[]> {
    return items.length > 0 ? this.connection.command({ ...command, [list]: items }) : [];
  }
}

/** Opens each collection once. One that is refused is looked at again the next time. */
export class KeyedCollections {
  readonly #open = new Map<string, KeyedCollection>();

  constructor(private readonly connection: MongoConnection) {}

  async get(name: string): Promise<KeyedCollection> {
    if (!this.#open.has(name)) this.#open.set(name, await KeyedCollection.open(this.connection, name));
    return this.#open.get(name)!;
  }
}
