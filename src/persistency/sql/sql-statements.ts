import { type RawBuilder, sql } from 'kysely';
import { Refusal } from '../../archive/database/refusal.js';
import { SetupError } from '../../events/faults.js';
import type { Run } from '../database/database.js';
import type { Mapping } from '../database/mapping.js';
import { encoding } from '../database/net-changes.js';
import type { DataChange } from '../sync-endpoint.js';
import type { SqlDialect, TableColumn } from './dialect.js';

type Sql = RawBuilder<unknown>;

// Inside what every database allows one statement.
const MOST_PARAMETERS = 10_000;
const MOST_BYTES = 2 ** 20;

/** The statements that make a run's changes, in its order. */
export function* statementsOf({ mapping, changes }: Run, columns: readonly TableColumn[], dialect: SqlDialect) {
  const table = sql.table(mapping.table);
  const byName = new Map(columns.map((column) => [column.name, column]));
  const { idProperty, operation } = changes[0]!;
  const key = byName.get(mapping.columnOf(idProperty));
  if (!key?.isKey) {
    throw new SetupError(
      `The table "${mapping.table}" needs a column "${mapping.columnOf(idProperty)}" that is its primary key or unique, ` +
        `to hold the id of ${mapping.typeName}`,
    );
  }
  const rows = changes.map((change) =>
    encoding(change, () =>
      operation === 'remove' ? new Map([[key.name, key.encode(change.id)]]) : rowOf(change, mapping, byName),
    ),
  );
  for (const chunk of chunksOf(rows)) {
    const names = [...chunk[0]!.keys()];
    const values = sql.join(chunk.map((row) => sql`(${sql.join(names.map((name) => row.get(name)))})`));
    yield operation === 'remove'
      ? sql`delete from ${table} where ${sql.id(key.name)} in (${values})`
      : dialect.upsert(
          table,
          key.name,
          names.map((name) => byName.get(name)!),
          values,
        );
  }
}

/** The upsert of PostgreSQL and SQLite, into a table that is called `stored`. `asDate` cuts a time down to a Date. */
export function onConflict(key: string, columns: readonly TableColumn[], asDate: (time: Sql) => Sql): Sql {
  const updates = columns
    .filter(({ name }) => name !== key)
    .map(({ name, isFinerThanDate }) => {
      const [column, stored, given] = [sql.id(name), sql.id('stored', name), sql.id('excluded', name)];
      if (!isFinerThanDate) return sql`${column} = ${given}`;
      return sql`${column} = case when ${asDate(stored)} = ${given} then ${stored} else ${given} end`;
    });
  return sql`on conflict (${sql.id(key)}) do ${updates.length > 0 ? sql`update set ${sql.join(updates)}` : sql`nothing`}`;
}

export function columnList(columns: readonly TableColumn[]): Sql {
  return sql`(${sql.join(columns.map(({ name }) => sql.id(name)))})`;
}

/** A column that the entry never had a property for is left to the database. */
function rowOf({ properties, unset }: DataChange, mapping: Mapping, columns: ReadonlyMap<string, TableColumn>) {
  const row = new Map<string, unknown>();
  for (const property of [...Object.keys(properties), ...unset]) {
    const column = columns.get(mapping.columnOf(property));
    const value = unset.includes(property) ? null : properties[property];
    try {
      if (!column && value != null) throw new Refusal(`has no column in the table "${mapping.table}"`);
      if (!column || column.isGenerated || value === undefined) continue;
      row.set(column.name, value === null ? null : column.encode(value));
    } catch (error) {
      throw Refusal.under(property, error);
    }
  }
  return row;
}

/** Neighbours that have the same columns. */
function chunksOf(rows: readonly Map<string, unknown>[]): Map<string, unknown>[][] {
  const chunks: Map<string, unknown>[][] = [];
  let bytes = 0;
  for (const row of rows) {
    const chunk = chunks.at(-1);
    const isAlike = chunk?.[0]!.size === row.size && [...row.keys()].every((name) => chunk[0]!.has(name));
    if (isAlike && (chunk.length + 1) * row.size <= MOST_PARAMETERS && bytes < MOST_BYTES) chunk.push(row);
    else [chunks[chunks.length], bytes] = [[row], 0];
    for (const value of row.values()) if (typeof value === 'string' || Buffer.isBuffer(value)) bytes += value.length;
  }
  return chunks;
}
