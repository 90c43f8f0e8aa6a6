import { EntryRejectedError, SetupError } from '../../common/faults.js';
import { USUAL_IDS } from '../../query/ids.js';
import { bytesIn, chunksOf } from '../shared/chunks.js';
import { ValueError } from '../shared/values.js';
import { encoding, idPropertiesOf, type RecordedChange, type Run } from '../tables.js';
import type { Mapping } from '../mapping.js';
import type { SqlDialect, SqlTable, TableColumn } from './dialect.js';
import { ids, type Sql, sql } from './kysely.js';

// Inside what every database allows one statement.
export const MOST_PARAMETERS = 10_000;
export const MOST_BYTES = 2 ** 20;
/** A compound key is a chain of ORs, which SQLite and PostgreSQL parse by recursion. */
const MOST_COMPOUND_KEYS = 200;

/** The statements that make a run's changes, in its order. */
export function* statementsOf({ mapping, changes }: Run, { columns, keys }: SqlTable, dialect: SqlDialect) {
  const table = sql.table(mapping.table);
  const byName = new Map(columns.map((column) => [column.name, column]));
  const key = keyFor(changes[0]!, mapping, keys);
  if (changes[0]!.operation !== 'remove') {
    const rows = changes.map((change) => encoding(change, () => rowOf(change, mapping, byName)));
    for (const chunk of groupsOf(rows)) {
      const names = [...chunk[0]!.keys()];
      const values = sql.join(chunk.map((row) => sql`(${sql.join(names.map((name) => row.get(name)))})`));
      yield dialect.upsert(
        table,
        key,
        names.map((name) => byName.get(name)!),
        values,
      );
    }
    return;
  }
  const rows = changes.map((change) => {
    const parts = [change.id].flat();
    return encoding(change, () => new Map(key.map((name, at) => [name, byName.get(name)!.encode(parts[at])])));
  });
  for (const chunk of groupsOf(rows, key.length > 1 ? MOST_COMPOUND_KEYS : Infinity)) {
    yield sql`delete from ${table} where ${amongKeys(key, chunk)}`;
  }
}

/** The columns that hold a change's id. */
function keyFor(change: RecordedChange, mapping: Mapping, keys: SqlTable['keys']): string[] {
  const columnsOf = (properties: readonly string[]) => properties.map((property) => mapping.columnOf(property));
  const isKey = (names: readonly string[]) =>
    keys.some((key) => key.length === names.length && names.every((name) => key.includes(name)));
  const key = columnsOf(idPropertiesOf(change));
  if (isKey(key)) return key;
  const names = key.map((name) => `"${name}"`).join(', ');
  const wanted = key.length > 1 ? `columns ${names} that together are` : `a column ${names} that is`;
  const message = `The table "${mapping.table}" needs ${wanted} its primary key or unique, to hold the id of ${mapping.typeName}`;
  // Entries of an undeclared type may differ in their id property, and one that is odd must not hold up the others.
  const usual = USUAL_IDS.includes(change.idProperty) ? USUAL_IDS.find((name) => isKey(columnsOf([name]))) : undefined;
  throw usual ? new EntryRejectedError(`${message}. If the id is "${usual}", declare that.`) : new SetupError(message);
}

function amongKeys(key: readonly string[], rows: readonly ReadonlyMap<string, unknown>[]): Sql {
  if (key.length === 1) return sql`${sql.id(key[0]!)} in (${sql.join(rows.map((row) => row.get(key[0]!)))})`;
  const matches = rows.map((row) =>
    sql.join(
      key.map((name) => sql`${sql.id(name)} = ${row.get(name)}`),
      sql` and `,
    ),
  );
  return sql.join(matches, sql` or `);
}

/** The upsert of PostgreSQL and SQLite, into a table that is called `stored`. `asDate` cuts a time down to a Date. */
export function onConflict(key: readonly string[], columns: readonly TableColumn[], asDate: (time: Sql) => Sql): Sql {
  const updates = columns
    .filter(({ name }) => !key.includes(name))
    .map(({ name, isFinerThanDate }) => {
      const [column, stored, given] = [sql.id(name), sql.id('stored', name), sql.id('excluded', name)];
      if (!isFinerThanDate) return sql`${column} = ${given}`;
      return sql`${column} = case when ${asDate(stored)} = ${given} then ${stored} else ${given} end`;
    });
  return sql`on conflict (${ids(key)}) do ${updates.length > 0 ? sql`update set ${sql.join(updates)}` : sql`nothing`}`;
}

/** The `updateIf` of PostgreSQL and SQLite. */
export function onConflictIf(key: readonly string[], columns: readonly string[], condition: Sql): Sql {
  const updates = columns.map((name) => sql`${sql.id(name)} = ${sql.id('excluded', name)}`);
  return sql`on conflict (${ids(key)}) do update set ${sql.join(updates)} where ${condition}`;
}

export function columnList(columns: readonly TableColumn[]): Sql {
  return sql`(${ids(columns.map(({ name }) => name))})`;
}

/** A column that the entry never had a property for is left to the database. */
function rowOf({ properties, unset }: RecordedChange, mapping: Mapping, columns: ReadonlyMap<string, TableColumn>) {
  const row = new Map<string, unknown>();
  for (const property of [...Object.keys(properties), ...unset]) {
    const column = columns.get(mapping.columnOf(property));
    const value = unset.includes(property) ? null : properties[property];
    try {
      if (!column && value != null) throw new ValueError(`has no column in the table "${mapping.table}"`);
      if (!column || column.isGenerated || value === undefined) continue;
      row.set(column.name, value === null ? null : column.encode(value));
    } catch (error) {
      throw ValueError.under(property, error);
    }
  }
  return row;
}

/** The rows of each statement: neighbours that have the same columns. */
function groupsOf(rows: readonly Map<string, unknown>[], mostRows = Infinity): Map<string, unknown>[][] {
  const fits = ([first]: readonly Map<string, unknown>[], row: Map<string, unknown>) =>
    first!.size === row.size && [...row.keys()].every((name) => first!.has(name));
  return chunksOf(
    rows,
    MOST_BYTES,
    (row) => bytesIn(row.values()),
    (chunk, row) => chunk.length < mostRows && (chunk.length + 1) * row.size <= MOST_PARAMETERS && fits(chunk, row),
  );
}
