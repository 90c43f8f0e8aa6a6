import { MongoClient, MongoServerError, type Collection, type Db, type Document } from 'mongodb';
import type { Session } from '../shared/connection.js';
import { checkFormat, FORMAT, OWN_TABLE, SAMPLE_ROWS, STAMP } from '../shared/archive-layout.js';
import { within } from './deadline.js';
import { isUnauthorized, type WriteError } from './faults.js';
import type { MongoSettings } from './options.js';

export class MongoSession implements Session {
  readonly #settings: MongoSettings;
  readonly #client: MongoClient;
  readonly #db: Db;
  #writeConcern: { w: number | string; j: boolean | undefined };

  constructor(settings: MongoSettings) {
    const { client, db, writeConcern, requestTimeout } = settings;
    const timeouts = { serverSelectionTimeoutMS: requestTimeout, connectTimeoutMS: requestTimeout };
    this.#settings = settings;
    this.#client = typeof client === 'string' ? new MongoClient(client, timeouts) : client;
    this.#db = this.#client.db(db);
    const inherited = this.#client.writeConcern;
    const w = writeConcern.w ?? inherited?.w ?? 'majority';
    this.#writeConcern = { w, j: writeConcern.journal ?? inherited?.journal ?? (w === 'majority' || undefined) };
  }

  async open(): Promise<void> {
    await this.#client.connect();
    // A standalone MongoDB 8 answers "majority" before its journal is on disk, even with j: true. It waits for w: 1.
    const hello = await within(this.#settings.requestTimeout, ({ signal }) =>
      this.#db.command({ hello: 1 }, { signal }),
    );
    const standalone = !hello.setName && hello.msg !== 'isdbgrid';
    if (standalone && this.#writeConcern.w === 'majority') this.#writeConcern = { ...this.#writeConcern, w: 1 };
    await this.#recordFormat();
  }

  async #recordFormat(): Promise<void> {
    try {
      const formats = this.#db.collection<{ _id: string; version: unknown }>(OWN_TABLE);
      const options = { upsert: true, writeConcern: { w: 1 } };
      const found = await within(this.#settings.requestTimeout, (deadline) =>
        formats.findOneAndUpdate({ _id: 'format' }, { $setOnInsert: { version: FORMAT } }, { ...options, ...deadline }),
      );
      if (found) checkFormat(found.version, this.#settings.location, FORMAT);
    } catch (error) {
      // A login may be confined to the collections that were made for it.
      if (!isUnauthorized(error)) throw error;
    }
  }

  async highestStamp(): Promise<number> {
    const { requestTimeout } = this.#settings;
    const record = await within(requestTimeout, (deadline) =>
      this.#stamps().findOne({ _id: 'stamp' }, { ...deadline, readPreference: 'primary' }),
    );
    if (record) return Number(record.value);
    const collections = await within(requestTimeout, (deadline) =>
      this.#db.listCollections({ type: 'collection' }, { nameOnly: true, ...deadline }).toArray(),
    );
    let highest = 0;
    for (const { name } of collections.filter((collection) => !collection.name.startsWith('system.'))) {
      const newest = { sort: { $natural: -1 }, limit: SAMPLE_ROWS, projection: { _id: 0, [STAMP]: 1 } } as const;
      const sample = await within(requestTimeout, (deadline) =>
        this.#db
          .collection(name)
          .find({}, { ...newest, ...deadline })
          .toArray(),
      );
      highest = Math.max(highest, ...sample.map((document) => Number(document[STAMP] ?? 0)));
    }
    return highest;
  }

  /** The journal and the replicas get it before any later write, so it need not wait for them. */
  async recordStamp(stamp: number): Promise<void> {
    const options = { upsert: true, writeConcern: { w: 1 } };
    await within(this.#settings.requestTimeout, (deadline) =>
      this.#stamps().updateOne({ _id: 'stamp' }, { $max: { value: stamp } }, { ...options, ...deadline }),
    );
  }

  #stamps(): Collection<{ _id: string; value: number }> {
    return this.#db.collection(OWN_TABLE);
  }

  /**
   * Runs an unordered `insert` or `update`, and returns the failures of single documents.
   * The driver's bulk methods would measure every document a second time.
   */
  async write(command: Document): Promise<WriteError[]> {
    const reply = await within(this.#settings.requestTimeout, ({ signal, maxTimeMS }) =>
      this.#db.command(
        { ...command, ordered: false, writeConcern: this.#writeConcern, maxTimeMS },
        { ignoreUndefined: true, checkKeys: false, promoteValues: true, raw: false, signal },
      ),
    );
    if (reply.writeConcernError) throw new MongoServerError(reply.writeConcernError as Document);
    return (reply.writeErrors as WriteError[] | undefined) ?? [];
  }

  async close(): Promise<void> {
    if (this.#client !== this.#settings.client) await this.#client.close();
  }
}
