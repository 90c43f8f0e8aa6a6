// The engine reads text up to its first NUL, and turns bytes that are not UTF-8 into U+FFFD. So text that has a NUL or a
// U+FFFD of its own is selected as a JSON string with both escaped. Any U+FFFD that arrives then stands for a bad byte.
import { ids, type Sql, sql } from '../sql/kysely.js';

/** Leads the text that is escaped, which includes any that starts with it. */
const MARK = 1;

/** The rows of a SELECT that has `width` columns, in a form for `exactText`. */
export function withExactText(select: Sql, width: number): Sql {
  const names = Array.from({ length: width }, (_, at) => `c${at}`);
  const columns = names.map((name) =>
    // Joining the value to nothing keeps json_quote from passing on the result of a JSON function as it is.
    sql.raw(`case when typeof(${name}) = 'text'
        and (instr(${name}, char(0)) or instr(${name}, char(65533)) or unicode(${name}) = ${MARK})
      then char(${MARK}) || replace(json_quote(${name} || ''), char(65533), '\\ufffd') else ${name} end`),
  );
  return sql`with _spaceunit_rows (${ids(names)}) as (${select}\n) select ${sql.join(columns)} from _spaceunit_rows`;
}

/** Restores the text of a row in place. Returns the place of the first that is not UTF-8, or -1. */
export function exactText(row: unknown[]): number {
  let invalid = -1;
  for (let at = row.length - 1; at >= 0; at--) {
    const value = row[at];
    if (typeof value !== 'string') continue;
    if (value.includes('\uFFFD')) invalid = at;
    if (value.charCodeAt(0) === MARK) row[at] = JSON.parse(value.slice(1));
  }
  return invalid;
}
