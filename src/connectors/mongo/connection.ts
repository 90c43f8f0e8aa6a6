import { type ClientSession, type Db, type Document, MongoClient, MongoServerError } from 'mongodb';
import { UnavailableError } from '../../common/faults.js';
import { withTimeout } from '../../common/timeout.js';
import type { Database } from '../database.js';
import { chunksOf } from '../shared/chunks.js';
import { explainMongoError, type WriteError, writeErrorOf } from './faults.js';
import type { MongoSettings } from './options.js';

export { MongoClient };

// Well inside the 16 MiB and 100,000 statements that one command may have.
const COMMAND_BYTES = 8 * 2 ** 20;
const COMMAND_STATEMENTS = 10_000;

/** The signal keeps a request that was given up from being sent later. `maxTimeMS` ends the server's work. */
export interface Deadline {
  readonly signal: AbortSignal;
  readonly maxTimeMS: number;
}

const WRITE_OPTIONS = { ignoreUndefined: true, checkKeys: false, promoteValues: true, raw: false };

interface Opened {
  readonly db: Db;
  readonly writeConcern: Document;
  readonly topology: 'standalone' | 'replica set' | 'router';
}

/** The client behind an archive or a data source. */
export class MongoConnection implements Database {
  readonly #client: MongoClient;
  #opening: Promise<Opened> | undefined;
  #closed = false;

  constructor(readonly settings: MongoSettings) {
    const { client, requestTimeout } = settings;
    const timeouts = { serverSelectionTimeoutMS: requestTimeout, connectTimeoutMS: requestTimeout };
    try {
      this.#client = typeof client === 'string' ? new MongoClient(client, timeouts) : client;
    } catch (error) {
      throw this.explain(error);
    }
  }

  /** Makes one request of the primary, by default within the request time-out. */
  async request<T>(
    send: (db: Db, options: Deadline & { readPreference: 'primary' }) => Promise<T>,
    deadline?: Deadline,
  ): Promise<T> {
    const { db } = await this.connect();
    const sendBy = (given: Deadline) => send(db, { ...given, readPreference: 'primary' });
    deadline?.signal.throwIfAborted();
    return deadline ? sendBy(deadline) : this.#inTime(sendBy);
  }

  /** Returns the failures of single documents in a `change`. */
  async command(command: Document, deadline?: Deadline): Promise<WriteError[]> {
    return (await this.change(command, deadline)).writeErrors ?? [];
  }

  /** Runs an unordered `insert`, `update` or `delete`. The driver's bulk methods would cost more for each document. */
  async change(command: Document, deadline?: Deadline): Promise<{ n?: unknown; writeErrors?: WriteError[] }> {
    const { writeConcern } = await this.connect();
    const reply = await this.request(
      (db, { signal, maxTimeMS }) =>
        db.command({ ...command, ordered: false, writeConcern, maxTimeMS }, { ...WRITE_OPTIONS, signal }),
      deadline,
    );
    if (reply.writeConcernError) throw new MongoServerError(reply.writeConcernError as Document);
    return reply;
  }

  /** Runs a command of one statement in a transaction of its own, and returns that statement's failure. */
  async transact(command: Document): Promise<WriteError | undefined> {
    const { db, writeConcern } = await this.connect();
    async function attempt(session: ClientSession, { signal, maxTimeMS }: Deadline) {
      signal.throwIfAborted();
      const error = await db.command({ ...command, maxTimeMS }, { ...WRITE_OPTIONS, session, signal }).then(
        (reply) => (reply.writeErrors as WriteError[] | undefined)?.[0],
        // A router fails the whole command if the document's new shard refuses it.
        writeErrorOf,
      );
      if (error) await session.abortTransaction();
      return error;
    }
    const options = { writeConcern, readConcern: 'local', readPreference: 'primary' } as const;
    return this.#inTime((deadline) =>
      this.#client.withSession((session) => session.withTransaction(() => attempt(session, deadline), options)),
    );
  }

  explain(error: unknown): Error {
    return explainMongoError(error, this.settings);
  }

  async close(): Promise<void> {
    this.#closed = true;
    if (this.#client !== this.settings.client) await this.#client.close();
  }

  async connect(): Promise<Opened> {
    // The driver would connect again.
    if (this.#closed) throw new UnavailableError('The connection has been closed');
    return (this.#opening ??= this.#open().catch((error: unknown) => {
      this.#opening = undefined;
      throw error;
    }));
  }

  async #open(): Promise<Opened> {
    const db = (await this.#client.connect()).db(this.settings.db);
    const [given, inherited] = [this.settings.writeConcern, this.#client.writeConcern];
    const w = given.w ?? inherited?.w ?? 'majority';
    const j = given.journal ?? inherited?.journal ?? (w === 'majority' || undefined);
    // A standalone MongoDB 8 answers "majority" before its journal is on disk, even with j: true. It waits for w: 1.
    const hello = await this.#inTime(({ signal }) => db.command({ hello: 1 }, { signal }));
    const topology = hello.msg === 'isdbgrid' ? 'router' : hello.setName ? 'replica set' : 'standalone';
    return { db, topology, writeConcern: { w: topology === 'standalone' && w === 'majority' ? 1 : w, j } };
  }

  /** The driver accepts `timeoutMS`, but ignores it. */
  #inTime<T>(send: (deadline: Deadline) => Promise<T>): Promise<T> {
    const maxTimeMS = this.settings.requestTimeout;
    return withTimeout(
      maxTimeMS,
      (signal) => send({ signal, maxTimeMS }),
      () => {
        throw new Error(`no answer in ${maxTimeMS} ms`);
      },
    );
  }
}

/** Cuts documents or statements into those of each command. */
export function perCommand<T>(items: Iterable<T>, bytesOf: (item: T) => number): T[][] {
  return chunksOf(items, COMMAND_BYTES, bytesOf, ({ length }) => length < COMMAND_STATEMENTS);
}
