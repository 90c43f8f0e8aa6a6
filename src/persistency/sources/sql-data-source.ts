import { option, type OptionsOf, readOptions } from '../../common/declaration.js';
import { LONGEST_TIMER } from '../../common/timer.js';
import { openSqlDatabase, sqlAddress, type SqlAccess } from '../../connectors/sql-databases.js';
import type { TableStore } from '../../connectors/tables.js';
import { DatabaseDataSource } from './database-data-source.js';
import { DATA_SOURCE_OPTIONS, mappingsOf } from './mapping-options.js';

export const SQL_DATA_SOURCE_OPTIONS = {
  ...DATA_SOURCE_OPTIONS,
  /** `sqlite:file.db`, or `postgres://`, `mysql://` or `mariadb://` with `user:password@host:port/database`. */
  url: option.text().required(),
  /** How many milliseconds to wait for a connection. */
  connectTimeout: option.milliseconds({ min: 1 }).default(10_000),
};

export interface SqlDataSourceOptions extends OptionsOf<typeof SQL_DATA_SOURCE_OPTIONS & typeof DATA_SOURCE_OPTIONS> {}

/** Loads from, and writes behind to, the tables of SQLite, PostgreSQL, MySQL or MariaDB. */
export class SqlDataSource extends DatabaseDataSource {
  readonly location: string;
  readonly #access: SqlAccess;

  constructor(options: SqlDataSourceOptions) {
    const { mappings, url, connectTimeout } = readOptions(SQL_DATA_SOURCE_OPTIONS, options);
    super(mappingsOf(mappings));
    this.#access = { ...sqlAddress(url), connectTimeout: Math.min(connectTimeout, LONGEST_TIMER) };
    this.location = this.#access.location;
  }

  /** @internal */
  override get sqlAccess(): SqlAccess {
    return this.#access;
  }

  /** @internal */
  protected override open(): Promise<TableStore> {
    return openSqlDatabase(this.#access);
  }
}
