import type { Logger } from '../../../common/logger.js';
import type { TablePath } from '../../mapping.js';
import { EXPIRY, OWN_TABLE } from '../../shared/archive-layout.js';
import { StampGrants } from '../../shared/stamp-grants.js';
import { sql } from '../kysely.js';
import { SessionPool } from '../pool.js';
import type { SqlBatch, TableArchive } from './archive.js';
import { BatchWriter } from './batch-writer.js';
import type { ArchiveDialect } from './dialect.js';
import { exactEncoder } from './exact-values.js';
import { Link, type LinkSettings } from './link.js';
import type { KnownTable } from './tables.js';

const FACTS = sql.id(OWN_TABLE);

/** The archive in a PostgreSQL or MySQL database. */
export class ServerArchive implements TableArchive {
  readonly #settings: LinkSettings;
  readonly #grants: StampGrants;
  readonly #tables = new Map<string, KnownTable>();

  constructor(dialect: ArchiveDialect, location: string, timeout: number, logger: Logger) {
    this.#settings = { dialect, pool: new SessionPool(dialect.sql), location, timeout };
    this.#grants = new StampGrants(logger, location, (error) => dialect.isDenied(error));
  }

  async write(batch: SqlBatch): Promise<void> {
    const key = JSON.stringify([batch.typeName, batch.declaredId]);
    this.#tables.set(key, await this.#use((link) => new BatchWriter(link, batch).write(this.#tables.get(key))));
  }

  async highestStamp(): Promise<number> {
    const read = async (link: Link) =>
      (await link.has([OWN_TABLE])) ? link.run(sql`select value from ${FACTS} where name = 'stamp'`) : [];
    return Number((await this.#grants.attempt('read', () => this.#use(read)))?.[0]?.value ?? 0);
  }

  async recordStamp(stamp: number): Promise<void> {
    const value = sql.lit(Math.ceil(stamp));
    const raise = this.#settings.dialect.sql.updateIf(['name'], ['value'], sql`${FACTS}.value < ${value}`);
    const record = async (link: Link) => {
      if (!(await link.has([OWN_TABLE]))) {
        await link.transact([OWN_TABLE], () =>
          link.run(sql`create table if not exists ${FACTS} (name varchar(64) primary key, value bigint)`),
        );
      }
      await link.transact(undefined, () => link.run(sql`insert into ${FACTS} values ('stamp', ${value}) ${raise}`));
    };
    await this.#grants.attempt('write', () => this.#use(record));
  }

  expiringTables(mapped: readonly TablePath[]): Promise<TablePath[]> {
    return this.#use(async (link) => {
      const paths = (await link.run(link.dialect.tablesWith(EXPIRY))).map(({ name }): TablePath => [name as string]);
      for (const path of mapped) {
        const table = (await link.has(path)) ? await link.ask((session) => session.tableOf(path)) : undefined;
        if (table?.columns.some(({ name }) => name === EXPIRY)) paths.push(path);
      }
      return paths;
    });
  }

  deleteExpired(path: TablePath, now: Date, most: number): Promise<number> {
    const { dialect } = this.#settings;
    const isExpired = sql`${sql.id(EXPIRY)} <= ${exactEncoder(dialect.typeFor('date', 0), dialect)(now)}`;
    // A merge counts on the rows that it has found.
    return this.#use((link) =>
      link.transact(path, () => link.ask((session) => dialect.deleteSome(session, path, isExpired, most))),
    );
  }

  explain(error: unknown): Error {
    return this.#settings.dialect.sql.explain(error);
  }

  close(): Promise<void> {
    return this.#settings.pool.close();
  }

  #use<T>(work: (link: Link) => Promise<T>): Promise<T> {
    return Link.use(this.#settings, work);
  }
}
