import { resolve } from 'node:path';
import { withSetters } from '../../common/configurer.js';
import { option, type OptionsOf, readOptions } from '../../common/declaration.js';
import { OptionError } from '../../common/options.js';
import type { ArchiveStore } from '../../connectors/archive.js';
import { DatabaseArchiveOperationHandler, HandlerConfigurer, HANDLER_OPTIONS } from './database-handler.js';

export const SQLITE_ARCHIVE_OPTIONS = {
  ...HANDLER_OPTIONS,
  /** The database file. It is created, with its folder, when the first entry arrives. */
  file: option.path().required(),
};

export interface SqliteArchiveOptions extends OptionsOf<typeof SQLITE_ARCHIVE_OPTIONS & typeof HANDLER_OPTIONS> {}

export function archiveFile(file: string): string {
  if (file === ':memory:') throw new OptionError('file', 'must name a file: an archive in memory is lost');
  return resolve(file);
}

/** Archives to a SQLite file: a table for each type, a column for each property. */
export class SqliteArchiveOperationHandler extends DatabaseArchiveOperationHandler {
  /** The absolute path of the file. */
  readonly location: string;

  constructor(options: SqliteArchiveOptions) {
    super(readOptions(SQLITE_ARCHIVE_OPTIONS, options));
    this.location = archiveFile(options.file);
  }

  /** @internal */
  protected override async open(): Promise<ArchiveStore> {
    const { SqliteArchive } = await import('../../connectors/sqlite/archive.js');
    return new SqliteArchive(this.location);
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
