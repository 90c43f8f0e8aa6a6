import { resolve } from 'node:path';
import { OptionError } from '../../common/options.js';
import { DatabaseArchiveOperationHandler } from './database-handler.js';
import { text } from '../../connectors/shared/options.js';
import type { ArchiveStore } from '../../connectors/archive.js';
import { type DatabaseHandlerOptions, handlerOptions } from './handler-options.js';

export interface SqliteArchiveOptions extends DatabaseHandlerOptions {
  /** The database file. It is created, with its folder, when the first entry arrives. */
  file: string;
}

/** Archives to a SQLite file: a table for each type, a column for each property. */
export class SqliteArchiveOperationHandler extends DatabaseArchiveOperationHandler {
  /** The absolute path of the file. */
  readonly location: string;

  constructor(options: SqliteArchiveOptions) {
    super(handlerOptions(options, ['file']));
    if (options.file === ':memory:') throw new OptionError('file', 'must name a file: an archive in memory is lost');
    this.location = resolve(text('file', options.file));
  }

  /** @internal */
  protected override async open(): Promise<ArchiveStore> {
    const { SqliteArchive } = await import('../../connectors/sqlite/archive.js');
    return new SqliteArchive(this.location);
  }
}
