import type { Properties } from '../../query/syntax.js';
import type { Mapping } from '../mapping.js';
import { bytesIn, chunksOf } from '../shared/chunks.js';
import { ValueError } from '../shared/values.js';
import { encoding, type RecordedChange, type Run } from '../tables.js';
import { archiveMapping } from './archived.js';
import type { SqlDialect, SqlTable, TableColumn } from './dialect.js';
import { Key, type KeyValues } from './keys.js';
import { ids, type Sql, sql } from './kysely.js';
import { MOST_BYTES, MOST_PARAMETERS } from './statements.js';

/** A CASE is searched from its start for each row, and SQLite and PostgreSQL parse a chain of ORs by recursion. */
const MOST_IDS = 250;

interface Target {
  readonly change: RecordedChange;
  readonly id: KeyValues;
}

interface Row extends Target {
  /** The parameter for each column that is written. */
  readonly cells: ReadonlyMap<string, unknown>;
}

/**
 * Makes the changes of one run, inside a transaction. It looks for the rows first, as an upsert would have to be a
 * valid insert of every row that it updates, and would take the row of any id that the collation holds equal.
 */
export class RunWriter {
  readonly #mapping: Mapping;
  readonly #name: Sql;
  readonly #columns: ReadonlyMap<string, TableColumn>;
  readonly #key: Key;
  readonly #targets: readonly Target[];

  constructor(
    { mapping, changes }: Run,
    private readonly table: SqlTable,
    private readonly dialect: SqlDialect,
    private readonly run: (statement: Sql) => Promise<Properties[]>,
  ) {
    this.#columns = new Map(table.columns.map((column) => [column.name, column]));
    this.#mapping = archiveMapping(mapping, [...this.#columns.keys()]);
    this.#name = sql.id(...mapping.path);
    this.#key = Key.of(changes[0]!, this.#mapping, table);
    this.#targets = changes.map((change) => ({ change, id: encoding(change, () => this.#key.valuesOf(change)) }));
  }

  async write(): Promise<void> {
    if (this.#targets[0]!.change.operation === 'remove') return this.#delete();
    const found = await this.#find(this.#targets);
    const inserts: Row[] = [];
    const updates: Row[] = [];
    for (const target of this.#targets) {
      const stored = found.get(target);
      const cells = encoding(target.change, () => this.#cellsOf(target, stored));
      (stored ? updates : inserts).push({ ...target, cells });
    }
    await this.#insert(inserts);
    await this.#update(updates);
  }

  async #delete(): Promise<void> {
    for (const chunk of this.#chunksOf(this.#targets)) {
      await this.run(sql`delete from ${this.#name} where ${this.#key.among(idsOf(chunk))}`);
    }
  }

  /** The rows that exist, each with its identity columns. */
  async #find(targets: readonly Target[]): Promise<Map<Target, Properties>> {
    const found = new Map<Target, Properties>();
    const identities = this.table.columns.filter(({ isIdentity }) => isIdentity).map(({ name }) => sql.id(name));
    for (const chunk of this.#chunksOf(targets)) {
      const place = sql`${this.#key.choose(idsOf(chunk), (at) => sql.lit(at))} as _spaceunit_place`;
      const select = sql`select ${sql.join([place, ...identities])} from ${this.#name} where ${this.#key.like(idsOf(chunk))}`;
      for (const row of await this.run(select)) {
        if (row._spaceunit_place !== null) found.set(chunk[Number(row._spaceunit_place)]!, row);
      }
    }
    return found;
  }

  /** The row of an id that differs only in case, or the like, makes this fail on the key. */
  async #insert(rows: readonly Row[]): Promise<void> {
    const { onConflict = sql`` } = this.table;
    const fits = (chunk: readonly Row[], row: Row) =>
      (chunk.length + 1) * row.cells.size <= MOST_PARAMETERS && haveSameColumns(chunk[0]!, row);
    for (const chunk of chunksOf(rows, MOST_BYTES, bytesOf, fits)) {
      const names = [...chunk[0]!.cells.keys()];
      const values = chunk.map(({ cells }) => sql`(${sql.join(names.map((name) => cells.get(name)))})`);
      await this.run(
        sql`insert ${onConflict} into ${this.#name} (${ids(names)}) ${this.dialect.values} ${sql.join(values)}`,
      );
    }
    const doubtful = rows.filter(({ id }) => this.#key.mayAlter(id));
    const found = await this.#find(doubtful);
    const altered = doubtful.find((row) => !found.has(row));
    if (!altered) return;
    encoding(altered.change, () => {
      throw new ValueError('its column would pad, trim or respell the id, and the row would load under another');
    });
  }

  /** One statement sets one list of columns, so that no trigger or privilege of another column comes into play. */
  async #update(rows: readonly Row[]): Promise<void> {
    const { onConflict = sql`` } = this.table;
    const groups = new Map<string, Row[]>();
    for (const row of rows.filter(({ cells }) => cells.size > 0)) {
      const signature = [...row.cells.keys()].sort().join('\0');
      if (!groups.get(signature)?.push(row)) groups.set(signature, [row]);
    }
    for (const group of groups.values()) {
      const names = [...group[0]!.cells.keys()];
      const keySize = this.#key.columns.length;
      const width = names.length * (keySize + 1) + 2 * keySize;
      const fits = ({ length }: readonly Row[]) => length < MOST_IDS && (length + 1) * width <= MOST_PARAMETERS;
      for (const chunk of chunksOf(group, MOST_BYTES, bytesOf, fits)) {
        const settings = names.map((name) => sql`${sql.id(name)} = ${this.#valueFor(name, chunk)}`);
        await this.run(
          sql`update ${onConflict} ${this.#name} set ${sql.join(settings)} where ${this.#key.among(idsOf(chunk))}`,
        );
      }
    }
  }

  #valueFor(column: string, rows: readonly Row[]): unknown {
    if (rows.length === 1) return rows[0]!.cells.get(column);
    const { needsTypedCase, caseResult = (parameter) => parameter } = this.dialect;
    const valueAt = (at: number) => caseResult(rows[at]!.cells.get(column));
    return this.#key.choose(idsOf(rows), valueAt, needsTypedCase && sql.id(column));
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

  #chunksOf(targets: readonly Target[]): Target[][] {
    return chunksOf(
      targets,
      MOST_BYTES,
      ({ id }) => 2 * bytesIn(id),
      ({ length }, { id }) => length < MOST_IDS && 2 * (length + 1) * id.length <= MOST_PARAMETERS,
    );
  }
}

const idsOf = (targets: readonly Target[]): KeyValues[] => targets.map(({ id }) => id);

const bytesOf = ({ id, cells }: Row): number => bytesIn(cells.values()) + cells.size * bytesIn(id);

function haveSameColumns({ cells: one }: Row, { cells: other }: Row): boolean {
  return one.size === other.size && [...other.keys()].every((name) => one.has(name));
}
