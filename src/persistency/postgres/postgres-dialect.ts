import { PostgresQueryCompiler, type RawBuilder, sql } from 'kysely';
import pg from 'pg';
import { messageOf } from '../../common/errors.js';
import { EntryRejectedError, SetupError, UnavailableError } from '../../common/faults.js';
import type { SqlDialect } from '../sql/dialect.js';
import type { SqlAddress } from '../sql/sql-address.js';
import { columnList, onConflict } from '../sql/sql-statements.js';
import { PostgresSession } from './postgres-session.js';

// By SQLSTATE: bad values, constraints, a value too large for an index, and what a trigger raises.
const ENTRY_FAULT = /^(21|22|23|44|54|P0)/;
// A login, a database, a schema, a privilege, a table or a statement.
const SETUP_FAULT = /^(0A|28|3D|3F|42)/;

const asDate = (time: RawBuilder<unknown>) => sql`date_trunc('milliseconds', ${time})`;

export function postgresDialect({ target, location }: SqlAddress, connectTimeout: number): SqlDialect {
  return {
    compiler: new PostgresQueryCompiler(),
    createSession: () => new PostgresSession(target, connectTimeout),
    upsert: (table, key, columns, rows) =>
      sql`insert into ${table} as stored ${columnList(columns)} overriding system value values ${rows} ${onConflict(key, columns, asDate)}`,
    isNoInteger: (column) => sql`${column} is null`,
    explain(cause) {
      const state = (cause instanceof pg.DatabaseError && cause.code) || '';
      const reason = messageOf(cause) || String((cause as NodeJS.ErrnoException).code);
      if (ENTRY_FAULT.test(state)) return new EntryRejectedError(`${location} refused: ${reason}`, { cause });
      if (SETUP_FAULT.test(state)) return new SetupError(`${location} refused: ${reason}`, { cause });
      return new UnavailableError(`${location} is unavailable: ${reason}`, { cause });
    },
  };
}
