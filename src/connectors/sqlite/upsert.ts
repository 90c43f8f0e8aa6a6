import type Database from 'libsql';
import { keyIn, quote, STAMP } from '../shared/archive-layout.js';
import type { Batch, Row } from '../archive.js';
import { ValueError } from '../shared/values.js';
import { isEntryFault } from './faults.js';
import { type Column, fold, type SqliteTable } from './archive-table.js';
import type { SqlValue } from './values.js';

const MAX_ROWS = 50;
const MAX_PARAMETERS = 2000;

/** Writes the rows that have one and the same list of properties. */
export class SqliteUpsert {
  readonly #db: Database.Database;
  readonly #table: SqliteTable;
  readonly #properties: readonly string[];
  readonly #columns: Column[] = [];
  readonly #statements = new Map<number, Database.Statement>();
  #preparedForColumns = 0;

  /** `idProperty` holds the id of these rows, if their type declares none. */
  constructor(
    db: Database.Database,
    table: SqliteTable,
    idProperty: string | undefined,
    properties: readonly string[],
  ) {
    this.#db = db;
    this.#table = table;
    const isKey = (property: string): boolean =>
      table.keyNames.some((key) => key === property || (property === idProperty && fold(key) === fold(property)));
    this.#properties = properties.filter((property) => !isKey(property));
    for (const property of this.#properties) {
      try {
        const column = table.columnOf(property, properties);
        if (this.#columns.includes(column))
          throw new ValueError(`shares the column ${quote(column.name)} with another`);
        this.#columns.push(column);
      } catch (error) {
        throw ValueError.under(property, error);
      }
    }
  }

  /** Many rows to a statement, as a call into libsql costs more than a row does. */
  write(rows: readonly Row[], batch: Batch): void {
    const width = this.#table.key.length + 1 + this.#columns.length;
    const size = Math.max(1, Math.min(MAX_ROWS, Math.floor(MAX_PARAMETERS / width)));
    let next = 0;
    for (; next + size <= rows.length; next += size) this.#run(rows.slice(next, next + size), batch);
    for (; next < rows.length; next++) this.#run(rows.slice(next, next + 1), batch);
  }

  #run(rows: readonly Row[], batch: Batch): void {
    try {
      const values: SqlValue[] = [];
      for (const row of rows) this.#encode(row, values);
      this.#statementFor(rows.length).run(values);
    } catch (error) {
      // A trigger may have rolled back the other rows too.
      if (!(error instanceof ValueError || (isEntryFault(error) && this.#db.inTransaction))) throw error;
      if (rows.length > 1) for (const row of rows) this.#run([row], batch);
      else
        batch.refuse(rows[0]!, error instanceof ValueError ? error : new ValueError(`SQLite says: ${error.message}`));
    }
  }

  #encode(row: Row, values: SqlValue[]): void {
    const { key, keyNames } = this.#table;
    let property = '';
    try {
      for (let at = 0; at < key.length; at++) {
        property = keyNames[at]!;
        values.push(key[at]!.encode(keyIn(row, keyNames, at)));
      }
      values.push(row.stamp);
      for (let at = 0; at < this.#columns.length; at++) {
        property = this.#properties[at]!;
        values.push(this.#columns[at]!.encode(row.properties[property]));
      }
    } catch (error) {
      throw ValueError.under(property, error);
    }
  }

  #statementFor(rows: number): Database.Statement {
    if (this.#preparedForColumns !== this.#table.columns.length) this.#statements.clear();
    this.#preparedForColumns = this.#table.columns.length;
    let statement = this.#statements.get(rows);
    if (!statement) this.#statements.set(rows, (statement = this.#db.prepare(this.#sqlFor(rows))));
    return statement;
  }

  #sqlFor(rows: number): string {
    const { name, key, columns } = this.#table;
    const keys = key.map((column) => quote(column.name));
    const given = [...keys, STAMP, ...this.#columns.map((column) => quote(column.name))];
    const tuples = Array<string>(rows).fill(`(${given.map(() => '?').join()})`);
    // Every column is set, so that nothing is left of an older version that had more properties.
    const replaced = columns.filter(
      (column) => !key.includes(column) && (!column.primary || this.#columns.includes(column)),
    );
    const assignments = replaced.map((column) => `${quote(column.name)} = excluded.${quote(column.name)}`);
    // OR ABORT overrules a constraint that would skip this row, or delete another, in silence.
    return `INSERT OR ABORT INTO ${quote(name)} AS stored (${given.join()}) VALUES ${tuples.join()}
      ON CONFLICT (${keys.join()}) DO UPDATE SET ${assignments.join()}
      WHERE stored.${STAMP} IS NULL OR stored.${STAMP} < excluded.${STAMP}`;
  }
}
