import { types } from 'cassandra-driver';
import { bulkhead } from 'cockatiel';
import type { Logger } from '../../common/logger.js';
import { UnavailableError } from '../../common/faults.js';
import { StampGrants } from '../shared/stamp-grants.js';
import type { ArchiveStore, Batch, Row } from '../archive.js';
import { ValueError } from '../shared/values.js';
import { explainCassandraError, isDisconnected, isEntryFault, isStaleSchema, isUnauthorized } from './faults.js';
import type { CassandraSettings } from './options.js';
import { CassandraSession } from './session.js';
import { highestStampIn, recordStampIn } from './stamps.js';
import type { CassandraTable } from './table.js';

/** Requests in flight, for all callers together. A connection takes 2048. */
const MAX_IN_FLIGHT = 1024;
const MAX_IN_FLIGHT_OF_A_BATCH = 512;

const PREPARED = { prepare: true };

interface Write {
  readonly row: Row;
  readonly statement: string;
  readonly parameters: unknown[];
}

export class CassandraArchive implements ArchiveStore {
  readonly #settings: CassandraSettings;
  readonly #logger: Logger;
  readonly #grants: StampGrants;
  readonly #lanes = bulkhead(MAX_IN_FLIGHT, Infinity);
  #session: CassandraSession | undefined;
  #closing: Promise<unknown> = Promise.resolve();
  #closed = false;

  constructor(settings: CassandraSettings, logger: Logger) {
    this.#settings = settings;
    this.#grants = new StampGrants(logger, settings.location, isUnauthorized);
    this.#logger = logger;
  }

  write(batch: Batch): Promise<void> {
    return this.#withSession(async (session) => {
      try {
        await this.#send(session, await writesOf(session, batch), batch);
      } catch (error) {
        if (isStaleSchema(error)) session.schema.forget(batch.typeName);
        throw error;
      }
    });
  }

  async highestStamp(): Promise<number> {
    const { keyspace, consistency } = this.#settings;
    const read = (session: CassandraSession): Promise<number> =>
      highestStampIn(session, keyspace, types.consistencies[consistency]);
    return (await this.#grants.attempt('read', () => this.#withSession(read))) ?? 0;
  }

  async recordStamp(stamp: number): Promise<void> {
    const { keyspace } = this.#settings;
    await this.#grants.attempt('write', () => this.#withSession((session) => recordStampIn(session, keyspace, stamp)));
  }

  explain(error: unknown): Error {
    return explainCassandraError(error, this.#settings);
  }

  async close(): Promise<void> {
    this.#closed = true;
    if (this.#session) this.#discard(this.#session);
    await this.#closing;
  }

  async #withSession<T>(work: (session: CassandraSession) => Promise<T>): Promise<T> {
    if (this.#closed) throw new UnavailableError('The connection has been closed');
    const session = (this.#session ??= new CassandraSession(this.#settings, this.#logger));
    let isOpen = false;
    try {
      await session.opened;
      isOpen = true;
      return await work(session);
    } catch (error) {
      // A new client tries at once, where this one would wait out its own back-off.
      if (!isOpen || isDisconnected(error)) this.#discard(session);
      throw error;
    }
  }

  /** It does not wait, as closing is slow when the server has stopped answering. */
  #discard(session: CassandraSession): void {
    if (this.#session !== session) return;
    this.#session = undefined;
    this.#closing = Promise.allSettled([this.#closing, session.close()]).then(() => {});
  }

  /** One request a row, as a batch across partitions burdens its coordinator. None is in flight when this settles. */
  async #send({ client }: CassandraSession, writes: readonly Write[], batch: Batch): Promise<void> {
    const failures: unknown[] = [];
    let next = 0;
    const lane = async (): Promise<void> => {
      while (next < writes.length && failures.length === 0 && !batch.signal?.aborted) {
        const { row, statement, parameters } = writes[next++]!;
        try {
          await client.execute(statement, parameters, PREPARED);
        } catch (error) {
          if (isEntryFault(error)) batch.refuse(row, new ValueError(`Cassandra says: ${error.message.slice(0, 500)}`));
          else failures.push(error);
        }
      }
    };
    const length = Math.min(writes.length, MAX_IN_FLIGHT_OF_A_BATCH);
    await Promise.all(Array.from({ length }, () => this.#lanes.execute(lane)));
    batch.signal?.throwIfAborted();
    if (failures.length > 0) throw failures[0];
  }
}

async function writesOf({ schema }: CassandraSession, batch: Batch): Promise<Write[]> {
  const writes: Write[] = [];
  const bindAll = (table: CassandraTable, rows: readonly Row[]): Row[] => {
    const lacking: Row[] = [];
    for (const row of rows) {
      try {
        const parameters = table.bind(row);
        if (parameters) writes.push({ row, statement: table.statement, parameters });
        else lacking.push(row);
      } catch (error) {
        batch.refuse(row, error);
      }
    }
    return lacking;
  };
  const known = schema.known(batch.typeName);
  const lacking = known ? bindAll(known, batch.rows) : batch.rows;
  if (lacking.length === 0) return writes;
  const { table, rows } = await schema.accommodate(batch, lacking);
  if (bindAll(table, rows).length > 0) throw new UnavailableError(`New columns of ${table.name} are not visible yet`);
  return writes;
}
