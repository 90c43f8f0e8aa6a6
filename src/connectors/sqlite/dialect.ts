import { existsSync } from 'node:fs';
import { type Sql, sql } from '../sql/kysely.js';
import { explainSqliteError, isBusy } from './faults.js';
import type { SqlDialect, SqlSettings } from '../sql/dialect.js';
import { columnList, onConflict, onConflictIf } from '../sql/statements.js';
import { SqliteSession } from './session.js';
import { compile } from './statements.js';

/** SQLite would round the digits after the millisecond, which a Date drops. */
function asDate(time: Sql): Sql {
  const cut = sql`substr(${time}, 1, 23) || ltrim(substr(${time}, 24), '0123456789')`;
  return sql`strftime('%Y-%m-%dT%H:%M:%fZ', iif(${time} glob '*.[0-9][0-9][0-9][0-9]*', ${cut}, ${time}))`;
}

export function dialect({ target: file }: Pick<SqlSettings, 'target'>, ownsFile = false): SqlDialect<SqliteSession> {
  return {
    compile,
    // A transaction that had begun by reading could not wait for another writer.
    begin: sql`begin immediate`,
    createSession: () => new SqliteSession(file, ownsFile),
    upsert: (table, key, columns, rows) =>
      sql`insert into ${table} as stored ${columnList(columns)} values ${rows} ${onConflict(key, columns, asDate)}`,
    updateIf: onConflictIf,
    isNoInteger: (column) => sql`typeof(${column}) <> 'integer'`,
    cold: {
      types: { key: sql`text`, text: sql`text`, number: sql`real`, body: sql`text` },
      // Each is a thread. With two, a long query does not hold up a roll.
      connections: 2,
      isBusy,
      async createDatabase() {
        if (existsSync(file)) return;
        const session = new SqliteSession(file, true);
        await session.open().finally(() => session.close());
      },
    },
    explain: (error) => explainSqliteError(error, file),
  };
}
