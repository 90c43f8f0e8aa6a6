import type { Properties } from '../../query/syntax.js';
import type { Mapping } from '../mapping.js';
import { ValueError } from '../shared/values.js';
import { encoding, type RecordedChange, type Run } from '../tables.js';
import { archiveMapping } from './archived.js';
import { SKIPPED, type SqlDialect, type SqlTable, type TableColumn } from './dialect.js';
import { Key, RESPELT } from './keys.js';
import type { Sql } from './kysely.js';
import { type Keyed, type KeyedRow, RowWriter } from './row-writer.js';
import { enclosed } from './select.js';

interface Target extends Keyed {
  readonly change: RecordedChange;
}

type Row = Target & KeyedRow;

/**
 * Makes the changes of one run, inside a transaction. It looks for the rows first, as an upsert would have to be a
 * valid insert of every row that it updates, and would take the row of any id that the collation holds equal.
 */
export class RunWriter {
  readonly #mapping: Mapping;
  readonly #rows: RowWriter;
  readonly #columns: ReadonlyMap<string, TableColumn>;
  readonly #key: Key;
  readonly #targets: readonly Target[];

  constructor(
    { mapping, changes }: Run,
    private readonly table: SqlTable,
    dialect: SqlDialect,
    run: (statement: Sql) => Promise<Properties[]>,
  ) {
    this.#columns = new Map(table.columns.map((column) => [column.name, column]));
    this.#mapping = archiveMapping(mapping, [...this.#columns.keys()]);
    this.#key = Key.of(changes[0]!, this.#mapping, table);
    this.#rows = new RowWriter(mapping.path, table, this.#key, dialect, run);
    this.#targets = changes.map((change) => ({ change, id: encoding(change, () => this.#key.valuesOf(change)) }));
  }

  async write(): Promise<void> {
    if (this.#targets[0]!.change.operation === 'remove') return this.#delete();
    const identities = this.table.columns.filter(({ isIdentity }) => isIdentity).map(({ name }) => name);
    const found = await this.#rows.find(this.#targets, identities);
    const inserts: Row[] = [];
    const updates: Row[] = [];
    for (const target of this.#targets) {
      const stored = found.get(target);
      const cells = encoding(target.change, () => this.#cellsOf(target, stored));
      (stored ? updates : inserts).push({ ...target, cells });
    }
    refuse(await this.#rows.insert(inserts), SKIPPED);
    const altered = await this.#rows.missing(inserts.filter(({ id }) => this.#key.mayAlter(id)));
    refuse(altered, RESPELT);
    refuse(await this.#rows.update(updates), SKIPPED);
  }

  async #delete(): Promise<void> {
    const { where, query } = this.#mapping;
    refuse(await this.#rows.delete(this.#targets, where && !query ? enclosed(where) : undefined), SKIPPED);
  }

  /** A new row gets every property, and one that exists those that have changed. Other columns are left to the database. */
  #cellsOf({ change, id }: Target, stored: Properties | undefined): Map<string, unknown> {
    const { properties, unset, changed } = change;
    const key = this.#key.columns;
    const cells = new Map(
      stored ? [] : key.flatMap(({ name, isGenerated }, at) => (isGenerated ? [] : [[name, id[at]]])),
    );
    for (const property of [...((stored && changed) ?? Object.keys(properties)), ...unset]) {
      const column = this.#columns.get(this.#mapping.columnOf(property));
      const value = unset.includes(property) ? null : properties[property];
      try {
        if (!column && value != null) throw new ValueError(`has no column in the table "${this.#mapping.table}"`);
        if (!column || column.isGenerated || key.includes(column) || value === undefined) continue;
        const parameter = value === null ? null : column.encode(value);
        if (!column.isIdentity || (!stored && value !== null)) cells.set(column.name, parameter);
        else if (value !== null && parameter !== column.encode(stored![column.name])) {
          throw new ValueError('has an identity column, which cannot be changed');
        }
      } catch (error) {
        throw ValueError.under(property, error);
      }
    }
    return cells;
  }
}

function refuse([target]: readonly Target[], reason: string): void {
  if (!target) return;
  encoding(target.change, () => {
    throw new ValueError(reason);
  });
}
