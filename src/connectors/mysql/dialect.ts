import { messageOf } from '../../common/errors.js';
import { EntryRejectedError, SetupError, UnavailableError } from '../../common/faults.js';
import type { SqlDialect, SqlSettings } from '../sql/dialect.js';
import { sql } from '../sql/kysely.js';
import { columnList } from '../sql/statements.js';
import { compile, MysqlSession } from './session.js';

// By SQLSTATE, as in the standard, and by number where that is only the general HY000.
const ENTRY_FAULT = /^(01|21|22|23|44|45)/;
const ENTRY_FAULT_NUMBERS = [1153, 1364, 1366, 3819];
const SETUP_FAULT = /^(0A|28|3D|42)/;

export function dialect({ target, location, connectTimeout }: SqlSettings): SqlDialect {
  return {
    compile,
    begin: sql`begin`,
    createSession: () => new MysqlSession(target, connectTimeout),
    upsert(table, key, columns, rows) {
      const updates = columns.map(({ name, isFinerThanDate }) => {
        const column = sql.id(name);
        const given = sql`values(${column})`;
        // A clash on any unique key leads here. One with the row of another id must fail, and not overwrite that row.
        if (key.includes(name)) return sql`${column} = if(${column} = ${given}, ${column}, null)`;
        if (!isFinerThanDate) return sql`${column} = ${given}`;
        const asDate = sql`${column} - interval (microsecond(${column}) % 1000) microsecond`;
        return sql`${column} = if(${asDate} = ${given}, ${column}, ${given})`;
      });
      return sql`insert into ${table} ${columnList(columns)} values ${rows} on duplicate key update ${sql.join(updates)}`;
    },
    updateIf(_key, columns, condition) {
      const updates = columns
        .map((name) => sql.id(name))
        .map((id) => sql`${id} = if(${condition}, values(${id}), ${id})`);
      return sql`on duplicate key update ${sql.join(updates)}`;
    },
    cold: {
      types: { key: sql`varbinary(255)`, text: sql`blob`, number: sql`double`, body: sql`longblob` },
      hasInlineIndex: true,
      connections: 8,
    },
    isNoInteger: (column) => sql`${column} is null`,
    explain(error) {
      // The driver's error is no cause, as it carries the statement with all its values.
      const { sqlState = '', errno = 0, code } = error as { sqlState?: string; errno?: number; code?: string };
      const hint = code === 'ER_BAD_NULL_ERROR' ? ' (if that is the id, another row has the same unique value)' : '';
      const reason = (messageOf(error) || String(code)) + hint;
      if (ENTRY_FAULT.test(sqlState) || ENTRY_FAULT_NUMBERS.includes(errno)) {
        return new EntryRejectedError(`${location} refused: ${reason}`);
      }
      if (SETUP_FAULT.test(sqlState)) return new SetupError(`${location} refused: ${reason}`);
      return new UnavailableError(`${location} is unavailable: ${reason}`);
    },
  };
}
