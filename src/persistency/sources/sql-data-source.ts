import { requestTimeout } from '../../connectors/shared/options.js';
import { openSqlDatabase, sqlAddress, type SqlAddress } from '../../connectors/sql-databases.js';
import type { TableStore } from '../../connectors/tables.js';
import { DatabaseDataSource } from './database-data-source.js';
import { type DatabaseDataSourceOptions, mappingsOf } from './mapping-options.js';

export interface SqlDataSourceOptions extends DatabaseDataSourceOptions {
  /** `sqlite:file.db`, or `postgres://`, `mysql://` or `mariadb://` with `user:password@host:port/database`. */
  readonly url: string;
  /** Milliseconds to wait for a connection. Default 10000. */
  readonly connectTimeout?: number;
}

/** Loads from, and writes behind to, the tables of SQLite, PostgreSQL, MySQL or MariaDB. */
export class SqlDataSource extends DatabaseDataSource {
  readonly location: string;
  readonly #address: SqlAddress;
  readonly #connectTimeout: number;

  constructor(options: SqlDataSourceOptions) {
    super(mappingsOf(options, ['url', 'connectTimeout']));
    this.#address = sqlAddress(options.url);
    this.#connectTimeout = requestTimeout(options.connectTimeout, 'connectTimeout');
    this.location = this.#address.location;
  }

  /** @internal */
  protected override open(): Promise<TableStore> {
    return openSqlDatabase(this.#address, this.#connectTimeout);
  }
}
