import { existsSync } from 'node:fs';
import { sql } from '../sql/kysely.js';
import { explainSqliteError, isBusy } from './faults.js';
import type { SqlDialect, SqlSettings } from '../sql/dialect.js';
import { onConflictIf } from '../sql/statements.js';
import { SqliteSession } from './session.js';
import { compile } from './statements.js';

export function dialect({ target: file }: Pick<SqlSettings, 'target'>, ownsFile = false): SqlDialect<SqliteSession> {
  return {
    compile,
    // A transaction that had begun by reading could not wait for another writer.
    begin: sql`begin immediate`,
    createSession: () => new SqliteSession(file, ownsFile),
    values: sql`values`,
    updateIf: onConflictIf,
    isNoInteger: (column) => sql`typeof(${column}) <> 'integer'`,
    cold: {
      types: { key: sql`text`, text: sql`text`, number: sql`real`, body: sql`text` },
      qualifiesIndex: true,
      findTable: (name) => sql`select 1 from sqlite_schema where type = 'table' and name = ${name} collate nocase`,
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
