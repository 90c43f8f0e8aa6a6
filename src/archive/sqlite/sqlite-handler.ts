import { resolve } from 'node:path';
import { OptionError } from '../../common/options.js';
import { DatabaseArchiveOperationHandler, type DatabaseHandlerOptions } from '../database/database-handler.js';
import { text } from '../database/options.js';
import type { ArchiveStore } from '../database/store.js';

export interface SqliteArchiveOptions extends DatabaseHandlerOptions {
  /** The database file. It is created, with its folder, when the first entry arrives. */
  file: string;
}

/** Archives to a SQLite file: a table for each type, a column for each property. */
export class SqliteArchiveOperationHandler extends DatabaseArchiveOperationHandler {
  /** @internal The absolute path of the file. */
  readonly location: string;

  constructor(options: SqliteArchiveOptions) {
    super(options, ['file']);
    if (options.file === ':memory:') throw new OptionError('file', 'must name a file: an archive in memory is lost');
    this.location = resolve(text('file', options.file));
  }

  /** @internal */
  protected override async createStore(): Promise<ArchiveStore> {
    const { SqliteStore } = await import('./sqlite-store.js');
    return new SqliteStore(this.location);
  }
}
