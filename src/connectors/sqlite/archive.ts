import { existsSync } from 'node:fs';
import { bulkhead } from 'cockatiel';
import type { ArchiveStore, Batch } from '../archive.js';
import { OWN_TABLE, SAMPLE_ROWS, STAMP } from '../shared/archive-layout.js';
import { type Sql, sql } from '../sql/kysely.js';
import { SessionPool } from '../sql/pool.js';
import { SqliteTable } from './archive-table.js';
import { SqliteWriter } from './archive-writer.js';
import { dialect } from './dialect.js';
import { SqliteSession } from './session.js';

const FACTS = sql.id(OWN_TABLE);

export class SqliteArchive implements ArchiveStore {
  readonly #pool: SessionPool<SqliteSession>;
  /** SQLite has one writer at a time, so one session serves. */
  readonly #oneAtATime = bulkhead(1, Infinity);
  readonly #writers = new Map<string, SqliteWriter>();
  #schemaVersion: unknown;
  #stampToRecord = 0;
  #recordedStamp = 0;

  constructor(private readonly file: string) {
    this.#pool = new SessionPool(dialect({ target: file }, true));
  }

  write(batch: Batch): Promise<void> {
    return this.#oneAtATime.execute(async () => {
      const stamp = this.#stampToRecord;
      try {
        await this.#pool.transact(batch.signal, async (session) => {
          await this.#write(session, batch);
          if (stamp === this.#recordedStamp) return;
          await session.run(sql`create table if not exists ${FACTS} (name TEXT PRIMARY KEY, value) without rowid`);
          await session.run(sql`insert into ${FACTS} values ('stamp', ${BigInt(stamp)})
            on conflict do update set value = max(value, excluded.value)`);
        });
        this.#recordedStamp = stamp;
      } catch (error) {
        this.#writers.clear();
        throw error;
      }
    });
  }

  async highestStamp(): Promise<number> {
    return existsSync(this.file) ? this.#oneAtATime.execute(() => this.#pool.use(undefined, highestStampIn)) : 0;
  }

  /** It goes into the transaction of the next write, which saves a wait for the disk. */
  async recordStamp(stamp: number): Promise<void> {
    this.#stampToRecord = Math.max(this.#stampToRecord, Math.ceil(stamp));
  }

  explain(error: unknown): Error {
    return this.#pool.dialect.explain(error);
  }

  close(): Promise<void> {
    return this.#pool.close();
  }

  async #write(session: SqliteSession, batch: Batch): Promise<void> {
    const { typeName, declaredId } = batch;
    // Someone else may have altered or dropped a table.
    const version = (await session.run(sql`pragma schema_version`))[0]!.schema_version;
    if (version !== this.#schemaVersion) this.#writers.clear();
    this.#schemaVersion = version;
    const known = this.#writers.get(typeName);
    if (known?.table.session === session) {
      await known.write(batch);
      return;
    }
    // Opening may create the table or add the stamp column, which is not done for rejected entries alone.
    await session.run(sql`savepoint opening`);
    const writer = new SqliteWriter(await SqliteTable.open(session, typeName, declaredId));
    if (await writer.write(batch)) this.#writers.set(typeName, writer);
    else await session.run(sql`rollback to opening`);
  }
}

async function highestStampIn(session: SqliteSession): Promise<number> {
  const highest = async (stamps: Sql) =>
    Number((await session.run(sql`select max(stamp) as n from (${stamps})`))[0]!.n);
  if ((await session.run(sql`pragma table_list(${FACTS})`)).length > 0) {
    return highest(sql`select value as stamp from ${FACTS} where name = 'stamp'`);
  }
  let most = 0;
  const tables = await session.run(sql`select t.name, t.wr from pragma_table_list as t, pragma_table_info(t.name) as c
    where t.type = 'table' and c.name = ${STAMP}`);
  for (const { name, wr: isWithoutRowid } of tables) {
    const newestFirst = isWithoutRowid ? sql`` : sql`order by _rowid_ desc`;
    const sample = sql`select ${sql.id(STAMP)} as stamp from ${sql.id(name as string)} ${newestFirst} limit ${SAMPLE_ROWS}`;
    most = Math.max(most, await highest(sample));
  }
  return most;
}
