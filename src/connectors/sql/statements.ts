import { ids, type Sql, sql } from './kysely.js';

// Inside what every database allows one statement.
export const MOST_PARAMETERS = 10_000;
export const MOST_BYTES = 2 ** 20;

/** The `updateIf` of PostgreSQL and SQLite. */
export function onConflictIf(key: readonly string[], columns: readonly string[], condition: Sql): Sql {
  const updates = columns.map((name) => sql`${sql.id(name)} = ${sql.id('excluded', name)}`);
  return sql`on conflict (${ids(key)}) do update set ${sql.join(updates)} where ${condition}`;
}
