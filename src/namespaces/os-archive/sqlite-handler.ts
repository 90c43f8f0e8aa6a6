import { SqliteArchiveOperationHandler } from '../../archive/handlers/sqlite-handler.js';
import { builtIn } from '../built-in.js';
import { checkWith } from '../static-values.js';
import { HANDLER_LIFECYCLE, HANDLER_OPTIONS, knownOptions } from './handler.js';

export const sqliteHandler = builtIn({
  classNames: ['spaceunit#SqliteArchiveOperationHandler'],
  type: SqliteArchiveOperationHandler,
  options: { ...HANDLER_OPTIONS, file: { type: 'path', required: true } },
  check(options) {
    const known = knownOptions(options);
    if (known) checkWith(SqliteArchiveOperationHandler, known);
  },
  lifecycle: HANDLER_LIFECYCLE,
});
