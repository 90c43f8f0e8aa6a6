import { requestTimeout } from '../../archive/database/options.js';
import { DatabaseDataSource, type DatabaseDataSourceOptions } from '../database/database-data-source.js';
import type { Database } from '../database/database.js';
import { type SqlDialect, withDriver } from './dialect.js';
import { type SqlAddress, sqlAddress } from './sql-address.js';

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
    super(options, ['url', 'connectTimeout']);
    this.#address = sqlAddress(options.url);
    this.#connectTimeout = requestTimeout(options.connectTimeout, 'connectTimeout');
    this.location = this.#address.location;
  }

  /** @internal A getter, so that printing a data source shows no password. */
  get address(): SqlAddress {
    return this.#address;
  }

  /** @internal */
  protected override async openDatabase(): Promise<Database> {
    const { SqlDatabase } = await import('./sql-database.js');
    return new SqlDatabase(await this.#dialect());
  }

  async #dialect(): Promise<SqlDialect> {
    const address = this.#address;
    switch (address.kind) {
      case 'sqlite':
        return (await import('../sqlite/sqlite-dialect.js')).sqliteDialect(address);
      case 'postgres': {
        const { postgresDialect } = await withDriver('pg', () => import('../postgres/postgres-dialect.js'));
        return postgresDialect(address, this.#connectTimeout);
      }
      case 'mysql': {
        const { mysqlDialect } = await withDriver('mysql2', () => import('../mysql/mysql-dialect.js'));
        return mysqlDialect(address, this.#connectTimeout);
      }
    }
  }
}
