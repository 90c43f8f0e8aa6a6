import pg from 'pg';
import { messageOf } from '../../common/errors.js';
import { EntryRejectedError, SetupError, UnavailableError } from '../../common/faults.js';
import type { SqlDialect, SqlSettings } from '../sql/dialect.js';
import { sql } from '../sql/kysely.js';
import { onConflictIf } from '../sql/statements.js';
import { compile, PostgresSession } from './session.js';

// By SQLSTATE: the connection, a standby, a deadlock, resources, a lock, a shutdown, the system, a foreign server, a bug.
const OUTAGE = /^(08|25|40|53|55006|55P|57|58|72|F0|HV|XX)/;
// A feature, a login, a database, a schema, a privilege, a table or a statement, or the state of one of these.
const SETUP_FAULT = /^(0A|28|3D|3F|42|55)/;

/** What the server refuses is the fault of the data, unless it says otherwise. A trigger may choose any code. */
function kindOf({ code = '', routine, where = '', position }: pg.DatabaseError, isOfRows: boolean) {
  // The input function of a type may give any code too. So may that of a table's name, in a query of the catalog.
  if (isOfRows && /^(unnamed portal parameter \$|COPY .*, column )/m.test(where) && /^(0A|3F|42|XX000)/.test(code))
    return EntryRejectedError;
  // A syntax error that points into no statement is about a value, which an index or a constraint has parsed.
  if (isOfRows && code === '42601' && !position && !where) return EntryRejectedError;
  if (OUTAGE.test(code)) return UnavailableError;
  // A RAISE, and a policy of row security.
  if (routine === 'exec_stmt_raise' || routine === 'ExecWithCheckOptions') return EntryRejectedError;
  return SETUP_FAULT.test(code) ? SetupError : EntryRejectedError;
}

const TEXT = sql`text collate "C"`;

export function dialect({ target, location, connectTimeout }: SqlSettings): SqlDialect<PostgresSession> {
  return {
    compile,
    begin: sql`begin`,
    createSession: () => new PostgresSession(target, connectTimeout),
    values: sql`overriding system value values`,
    needsTypedCase: true,
    updateIf: onConflictIf,
    cold: {
      types: { key: TEXT, text: TEXT, number: sql`double precision`, body: sql`text` },
      findTable: (name) => sql`select 1 where to_regclass(quote_ident(${name})) is not null`,
      connections: 8,
    },
    isNoInteger: (column) => sql`${column} is null`,
    explain(cause, isOfRows = false) {
      const Fault = cause instanceof pg.DatabaseError ? kindOf(cause, isOfRows) : UnavailableError;
      const reason = messageOf(cause) || String((cause as NodeJS.ErrnoException).code);
      return new Fault(`${location} ${Fault === UnavailableError ? 'is unavailable' : 'refused'}: ${reason}`, {
        cause,
      });
    },
  };
}
