import { MongoClient, MongoServerError, type Db, type Document } from 'mongodb';
import type { Session } from '../database/connection.js';
import { checkFormat, FORMAT } from '../database/layout.js';
import { within } from './mongo-deadline.js';
import { UNAUTHORIZED, type WriteError } from './mongo-faults.js';
import type { MongoSettings } from './mongo-options.js';

/** Holds one document, which records the format. */
export const FORMAT_COLLECTION = '_spaceunit';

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
      const formats = this.#db.collection<{ _id: string; version: unknown }>(FORMAT_COLLECTION);
      const options = { upsert: true, writeConcern: { w: 1 } };
      const found = await within(this.#settings.requestTimeout, (deadline) =>
        formats.findOneAndUpdate({ _id: 'format' }, { $setOnInsert: { version: FORMAT } }, { ...options, ...deadline }),
      );
      if (found) checkFormat(found.version, this.#settings.location);
    } catch (error) {
      // A login may be confined to the collections that were made for it.
      if (!(error instanceof MongoServerError && error.code === UNAUTHORIZED)) throw error;
    }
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
