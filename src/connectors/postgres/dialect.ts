import pg from 'pg';
import { messageOf } from '../../common/errors.js';
import { EntryRejectedError, SetupError, UnavailableError } from '../../common/faults.js';
import type { SqlDialect, SqlSettings } from '../sql/dialect.js';
import { type Sql, sql } from '../sql/kysely.js';
import { columnList, onConflict, onConflictIf } from '../sql/statements.js';
import { compile, PostgresSession } from './session.js';

// By SQLSTATE: bad values, constraints, a value too large for an index, and what a trigger raises.
const ENTRY_FAULT = /^(21|22|23|44|54|P0)/;
// A login, a database, a schema, a privilege, a table or a statement.
const SETUP_FAULT = /^(0A|28|3D|3F|42)/;

const TEXT = sql`text collate "C"`;

const asDate = (time: Sql) => sql`date_trunc('milliseconds', ${time})`;

export function dialect({ target, location, connectTimeout }: SqlSettings): SqlDialect {
  return {
    compile,
    begin: sql`begin`,
    createSession: () => new PostgresSession(target, connectTimeout),
    upsert: (table, key, columns, rows) =>
      sql`insert into ${table} as stored ${columnList(columns)} overriding system value values ${rows} ${onConflict(key, columns, asDate)}`,
    updateIf: onConflictIf,
    cold: { types: { key: TEXT, text: TEXT, number: sql`double precision`, body: sql`text` }, connections: 8 },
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
