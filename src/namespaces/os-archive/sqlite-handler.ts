import {
  archiveFile,
  SQLITE_ARCHIVE_OPTIONS,
  SqliteArchiveOperationHandler,
  type SqliteArchiveOptions,
} from '../../archive/handlers/sqlite-handler.js';
import type { BuiltInOptions } from '../built-in-options.js';
import { builtIn } from '../built-in.js';
import { knownOptions } from '../static-values.js';
import { HANDLER_LIFECYCLE } from './handler.js';

function location(options: BuiltInOptions): string | undefined {
  const known = knownOptions<SqliteArchiveOptions>(options);
  return known && archiveFile(known.file);
}

export const sqliteHandler = builtIn({
  classNames: ['spaceunit#SqliteArchiveOperationHandler'],
  type: SqliteArchiveOperationHandler,
  options: SQLITE_ARCHIVE_OPTIONS,
  check: location,
  location,
  lifecycle: HANDLER_LIFECYCLE,
});
