import { type RawBuilder, sql, SqliteQueryCompiler } from 'kysely';
import { explainSqliteError, isBusy, isEntryFault } from './faults.js';
import { messageOf } from '../../common/errors.js';
import { SetupError, UnavailableError } from '../../common/faults.js';
import type { SqlDialect, SqlSettings } from '../sql/dialect.js';
import { columnList, onConflict } from '../sql/statements.js';
import { SqliteSession } from './session.js';

/** SQLite would round the digits after the millisecond, which a Date drops. */
function asDate(time: RawBuilder<unknown>): RawBuilder<unknown> {
  const cut = sql`substr(${time}, 1, 23) || ltrim(substr(${time}, 24), '0123456789')`;
  return sql`strftime('%Y-%m-%dT%H:%M:%fZ', iif(${time} glob '*.[0-9][0-9][0-9][0-9]*', ${cut}, ${time}))`;
}

export function dialect({ target: file }: SqlSettings): SqlDialect {
  return {
    kind: 'sqlite',
    compiler: new SqliteQueryCompiler(),
    createSession: () => new SqliteSession(file),
    upsert: (table, key, columns, rows) =>
      sql`insert into ${table} as stored ${columnList(columns)} values ${rows} ${onConflict(key, columns, asDate)}`,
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
