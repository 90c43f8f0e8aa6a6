import { addAbortListener } from 'node:events';
import {
  BSON,
  type Collection,
  type Db,
  type Document,
  MongoClient,
  MongoServerError,
  type WriteConcernSettings,
} from 'mongodb';
import type { ColdTable, Place } from '../cold-table.js';
import { Connection } from '../shared/connection.js';
import { MongoTable } from './cold-table.js';
import { within } from './deadline.js';
import { explainMongoError, isEntryFault } from './faults.js';
import type { MongoSettings } from './options.js';
import { MongoSession } from './session.js';
import { EntryRejectedError, SetupError } from '../../common/faults.js';
import type { Load, Run, TableStore } from '../tables.js';
import type { Mapping } from '../mapping.js';
import { commandsOf } from './commands.js';
import { pipelineOf } from './pipeline.js';
import { entryMaker } from './values.js';

const AS_STORED = { promoteValues: false, useBigInt64: false, readPreference: 'primary' } as const;

export class MongoDatabase implements TableStore {
  readonly #client: MongoClient;
  readonly #db: Db;
  /** Only writing opens it, as it records the format. */
  readonly #writer: Connection<MongoSession>;

  constructor(private readonly settings: MongoSettings) {
    const { client, db, requestTimeout } = settings;
    const timeouts = { serverSelectionTimeoutMS: requestTimeout, connectTimeoutMS: requestTimeout };
    try {
      this.#client = typeof client === 'string' ? new MongoClient(client, timeouts) : client;
    } catch (error) {
      throw this.explain(error);
    }
    this.#db = this.#client.db(db);
    this.#writer = new Connection(() => new MongoSession({ ...settings, client: this.#client }));
  }

  async *read(mapping: Mapping, load: Load) {
    const { table } = mapping;
    const pipeline = pipelineOf(mapping, load);
    load.noteQuery(`${table}.aggregate(${BSON.EJSON.stringify(pipeline)})`);
    const entryOf = entryMaker(mapping, load);
    const cursor = this.#db.collection(table).aggregate(pipeline, { batchSize: load.fetchSize, useBigInt64: true });
    const listener = addAbortListener(load.signal, () => void cursor.close().catch(() => {}));
    try {
      // A misspelt name would give an empty space and no complaint.
      const known = await this.#db
        .listCollections({ name: table }, { nameOnly: true, authorizedCollections: true })
        .toArray();
      if (known.length === 0) throw new SetupError(`${this.settings.location} has no collection "${table}"`);
      while (await cursor.hasNext()) yield cursor.readBufferedDocuments().map(entryOf);
    } catch (error) {
      if (!(error instanceof MongoServerError)) throw error;
      throw new SetupError(`${this.settings.location} refused: ${error.message}`, { cause: error });
    } finally {
      listener[Symbol.dispose]();
      await cursor.close();
    }
  }

  async write(runs: readonly Run[], signal: AbortSignal): Promise<void> {
    const session = await this.#writer.session();
    for (const run of runs) {
      const collection = this.#db.collection(run.mapping.table);
      const find = (filter: Document, projection: Document) =>
        within(this.settings.requestTimeout, (deadline) =>
          collection.find(filter, { projection, ...AS_STORED, ...deadline }).toArray(),
        );
      for (const command of await commandsOf(run, find)) {
        signal.throwIfAborted();
        const [error] = await session.write(command);
        if (!error) continue;
        if (!isEntryFault(error)) throw new MongoServerError(error as Document);
        throw new EntryRejectedError(`${this.settings.location} refused: ${error.errmsg.slice(0, 500)}`);
      }
    }
  }

  async coldTable(place: Place): Promise<ColdTable> {
    const table = new MongoTable(this, place);
    await table.create();
    return table;
  }

  /** Reads from the primary, and writes as the data source does. */
  collection(name: string): Collection {
    const [given, inherited] = [this.settings.writeConcern, this.#client.writeConcern];
    const w = given.w ?? inherited?.w ?? 'majority';
    const journal = given.journal ?? inherited?.journal ?? (w === 'majority' || undefined);
    const writeConcern = { w, journal } as WriteConcernSettings;
    return this.#db.collection(name, { writeConcern, readPreference: 'primary' });
  }

  explain(error: unknown): Error {
    return explainMongoError(error, this.settings);
  }

  async close(): Promise<void> {
    await this.#writer.close();
    if (this.#client !== this.settings.client) await this.#client.close();
  }
}
