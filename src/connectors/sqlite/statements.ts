import { blankRows, compilerOf, type Sql, SqliteQueryCompiler } from '../sql/kysely.js';
import type { RowInsert } from './connection.js';

const MOST_ROWS = 50;
const MOST_PARAMETERS = 2000;

export const compile = compilerOf(new SqliteQueryCompiler());

/** `insertOf` is given what follows VALUES. */
export function rowInsert(width: number, insertOf: (rows: Sql) => Sql): RowInsert {
  const size = Math.max(1, Math.min(MOST_ROWS, Math.floor(MOST_PARAMETERS / width)));
  const textFor = (count: number): string => compile(insertOf(blankRows(count, width))).sql;
  return { one: textFor(1), many: textFor(size), size, width };
}
