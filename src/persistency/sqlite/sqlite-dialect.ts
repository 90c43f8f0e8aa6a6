import { sql, SqliteQueryCompiler } from 'kysely';
import { explainSqliteError, isBusy, isEntryFault } from '../../archive/sqlite/sqlite-faults.js';
import { messageOf } from '../../common/errors.js';
import { SetupError, UnavailableError } from '../../events/faults.js';
import type { SqlDialect } from '../sql/dialect.js';
import type { SqlAddress } from '../sql/sql-address.js';
import { columnList, onConflict } from '../sql/sql-statements.js';
import { SqliteSession } from './sqlite-session.js';

export function sqliteDialect({ target: file }: SqlAddress): SqlDialect {
  return {
    compiler: new SqliteQueryCompiler(),
    createSession: () => new SqliteSession(file),
    upsert: (table, key, columns, rows) =>
      sql`insert into ${table} ${columnList(columns)} values ${rows} ${onConflict(key, columns)}`,
    isNoInteger: (column) => sql`typeof(${column}) <> 'integer'`,
    explain(cause) {
      if (isBusy(cause)) return new UnavailableError(`${file} is busy: ${messageOf(cause)}`, { cause });
      const fault = explainSqliteError(cause, file);
      // The archive's advice is about writing a file of its own.
      const needsSetup = !isEntryFault(cause) && fault instanceof SetupError;
      return needsSetup ? new SetupError(`${file} refused: ${messageOf(cause)}`, { cause }) : fault;
    },
  };
}
