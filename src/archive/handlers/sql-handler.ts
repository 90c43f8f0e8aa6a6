import { withSetters } from '../../common/configurer.js';
import { option, type OptionsOf, readOptions } from '../../common/declaration.js';
import { OptionError } from '../../common/options.js';
import type { ExpiringStore } from '../../connectors/archive.js';
import { openSqlArchive } from '../../connectors/sql-databases.js';
import { TableClient } from '../../connectors/tables.js';
import { HANDLER_OPTIONS, HandlerConfigurer, RETENTION_OPTIONS } from './database-handler.js';
import { ExpiringArchiveOperationHandler } from './expiring-handler.js';

export const SQL_ARCHIVE_OPTIONS = {
  ...HANDLER_OPTIONS,
  ...RETENTION_OPTIONS,
  /** The SQL data source that names the database. Its mappings, if it has any, name tables and columns. */
  dataSource: option.instance<TableClient>(TableClient, 'an SQL data source').required(),
  /** How many milliseconds to wait for PostgreSQL or MySQL, on each request but a change to a table. */
  requestTimeout: option.milliseconds({ min: 1 }).default(10_000),
};

export interface SqlArchiveOptions extends OptionsOf<
  typeof SQL_ARCHIVE_OPTIONS & typeof HANDLER_OPTIONS & typeof RETENTION_OPTIONS
> {}

/** Archives to PostgreSQL, MySQL, MariaDB or SQLite: a table for each type, a column for each property. */
export class SqlArchiveOperationHandler extends ExpiringArchiveOperationHandler {
  readonly location: string;
  readonly #dataSource: TableClient;
  readonly #requestTimeout: number;

  constructor(options: SqlArchiveOptions) {
    const settings = readOptions(SQL_ARCHIVE_OPTIONS, options);
    if (!settings.dataSource.sqlAccess) throw new OptionError('dataSource', 'must be an SQL data source');
    super(settings);
    this.#dataSource = settings.dataSource;
    this.#requestTimeout = settings.requestTimeout;
    this.location = settings.dataSource.location;
  }

  /** @internal */
  tableOf(typeName: string): string {
    return this.#dataSource.mappings.find((mapping) => mapping.typeName === typeName)?.table ?? typeName;
  }

  /** @internal */
  protected override open(): Promise<ExpiringStore> {
    const { sqlAccess, mappings } = this.#dataSource;
    return openSqlArchive(sqlAccess!, { mappings, ttl: this.ttl, timeout: this.#requestTimeout, logger: this.logger });
  }
}

export class SqlArchiveOperationHandlerConfigurer extends withSetters(
  SQL_ARCHIVE_OPTIONS,
  HandlerConfigurer<SqlArchiveOptions, SqlArchiveOperationHandler>,
) {
  constructor() {
    super(SqlArchiveOperationHandler);
  }
}
