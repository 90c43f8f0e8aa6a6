import { messageOf } from '../../common/errors.js';
import { EntryRejectedError, SetupError, UnavailableError } from '../../common/faults.js';
import type { SqlDialect, SqlSettings } from '../sql/dialect.js';
import { sql } from '../sql/kysely.js';
import { compile, MysqlSession } from './session.js';

// By SQLSTATE, as in the standard.
const ENTRY_FAULT = /^(01|21|22|23|44|45)/;
const SETUP_FAULT = /^(0A|28|3D|42)/;
const OUTAGE = /^(08|25|40|70|HY001|XA)/;

// By number, for the errors whose SQLSTATE says nothing, or something else.
const SIGNAL = 1644;
/** A packet or a row that is too large, and a value that is no regular expression or JSON path. */
const ENTRY_FAULT_NUMBERS = [1153, 1118, 1139, 3143];
/** A missing definer, a view that cannot be written, a trigger that writes its own table, the format of the binary log. */
const SETUP_FAULT_NUMBERS = [1288, 1356, 1442, 1449, 1471, 1665, 1666, 1785, 1820, 3098];
const OUTAGE_NUMBERS = [
  // Files, the disk and the storage engine
  [3, 5, 1015, 1016, 1017, 1018, 1021, 1024, 1026, 1030, 1032, 1033, 1034, 1105, 1114, 1180, 1194, 1195, 1296, 1297],
  [1598, 1712, 1812, 1814, 1877, 1932],
  // Memory and other limits of the server
  [1041, 1135, 1197, 1206, 1226, 1461, 1637, 1705, 3170],
  // Locks, time-outs and concurrent changes
  [1020, 1192, 1205, 1223, 1412, 1615, 1689, 3024, 3058, 3572, 4031],
  // A server that is read-only, or has left its cluster
  [1036, 1290, 1836, 1874, 1881, 3032, 3100, 3101],
  // A federated table's server
  [1429, 1430],
].flat();

/** The server's refusal of the values of entries is their fault, unless it says otherwise. A SIGNAL may choose any state. */
function kindOf(state: string, number: number, isOfRows: boolean) {
  if (ENTRY_FAULT.test(state) || ENTRY_FAULT_NUMBERS.includes(number)) return EntryRejectedError;
  if (!state || OUTAGE.test(state) || OUTAGE_NUMBERS.includes(number)) return UnavailableError;
  if (number === SIGNAL) return EntryRejectedError;
  if (SETUP_FAULT.test(state) || SETUP_FAULT_NUMBERS.includes(number)) return SetupError;
  return isOfRows ? EntryRejectedError : UnavailableError;
}

export function dialect({ target, location, connectTimeout }: SqlSettings): SqlDialect<MysqlSession> {
  return {
    compile,
    begin: sql`begin`,
    createSession: () => new MysqlSession(target, connectTimeout),
    values: sql`values`,
    // In a CASE the server would take text for bytes, and store them as they are in a column of another character set.
    assigned: (value) => (typeof value === 'string' ? sql`cast(${value} as char)` : (value ?? sql`null`)),
    updateIf(_key, columns, condition) {
      const updates = columns
        .map((name) => sql.id(name))
        .map((id) => sql`${id} = if(${condition}, values(${id}), ${id})`);
      return sql`on duplicate key update ${sql.join(updates)}`;
    },
    cold: {
      types: { key: sql`varbinary(255)`, text: sql`blob`, number: sql`double`, body: sql`longblob` },
      hasInlineIndex: true,
      findTable: (name) =>
        sql`select 1 from information_schema.tables where table_schema = database() and table_name = ${name}`,
      connections: 8,
    },
    isNoInteger: (column) => sql`${column} is null`,
    explain(error, isOfRows = false) {
      // The driver's error is no cause, as it carries the statement with all its values.
      const { sqlState = '', errno = 0, code } = error as { sqlState?: string; errno?: number; code?: string };
      const Fault = kindOf(sqlState, errno, isOfRows);
      const advice = code === 'ER_BAD_DB_ERROR' ? '. Make it with CREATE DATABASE' : '';
      const reason = (messageOf(error) || String(code)) + advice;
      return new Fault(`${location} ${Fault === UnavailableError ? 'is unavailable' : 'refused'}: ${reason}`);
    },
  };
}
