import { resolve } from 'node:path';
import { withSetters } from '../../common/configurer.js';
import { option, type OptionsOf, readOptions } from '../../common/declaration.js';
import { OptionError } from '../../common/options.js';
import type { ExpiringStore } from '../../connectors/archive.js';
import { openSqliteArchive } from '../../connectors/sql-databases.js';
import { HandlerConfigurer, HANDLER_OPTIONS, RETENTION_OPTIONS } from './database-handler.js';
import { ExpiringArchiveOperationHandler } from './expiring-handler.js';

export const SQLITE_ARCHIVE_OPTIONS = {
  ...HANDLER_OPTIONS,
  /** The database file. It is created, with its folder, when the first entry arrives. */
  file: option.path().required(),
  ...RETENTION_OPTIONS,
};

export interface SqliteArchiveOptions extends OptionsOf<
  typeof SQLITE_ARCHIVE_OPTIONS & typeof HANDLER_OPTIONS & typeof RETENTION_OPTIONS
> {}

export function archiveFile(file: string): string {
  if (file === ':memory:') throw new OptionError('file', 'must name a file: an archive in memory is lost');
  return resolve(file);
}

/** Archives to a SQLite file: a table for each type, a column for each property. */
export class SqliteArchiveOperationHandler extends ExpiringArchiveOperationHandler {
  /** The absolute path of the file. */
  readonly location: string;

  constructor(options: SqliteArchiveOptions) {
    const settings = readOptions(SQLITE_ARCHIVE_OPTIONS, options);
    const location = archiveFile(settings.file);
    super(settings);
    this.location = location;
  }

  /** @internal */
  protected override open(): Promise<ExpiringStore> {
    return openSqliteArchive(this.location, this.ttl);
  }
}

export class SqliteArchiveOperationHandlerConfigurer extends withSetters(
  SQLITE_ARCHIVE_OPTIONS,
  HandlerConfigurer<SqliteArchiveOptions, SqliteArchiveOperationHandler>,
) {
  constructor() {
    super(SqliteArchiveOperationHandler);
  }
}
