import { groupBy } from '../../common/collections.js';
import type { Properties } from '../../query/syntax.js';
import type { TablePath } from '../mapping.js';
import { bytesIn, chunksOf } from '../shared/chunks.js';
import type { SqlDialect, SqlTable } from './dialect.js';
import type { Key, KeyValues } from './keys.js';
import { ids, type Sql, sql } from './kysely.js';
import { MOST_BYTES, MOST_PARAMETERS } from './statements.js';

/** A CASE is searched from its start for each row, and SQLite and PostgreSQL parse a chain of ORs by recursion. */
const MOST_IDS = 250;

/** In an update, the cell of a column that is to have its default. */
export const DEFAULT = Symbol('default');

export interface Keyed {
  readonly id: KeyValues;
}

export interface KeyedRow extends Keyed {
  /** The parameter for each column that is written. */
  readonly cells: ReadonlyMap<string, unknown>;
}

/**
 * Finds and writes the rows of one table by their exact ids, many to a statement. A write gives back the rows that a
 * trigger or a policy has skipped.
 */
export class RowWriter {
  readonly #name: Sql;
  readonly #onConflict: Sql;
  readonly #holds: SqlTable['holds'];

  constructor(
    path: TablePath,
    { onConflict = sql``, holds }: SqlTable,
    private readonly key: Key,
    private readonly dialect: SqlDialect,
    private readonly run: (statement: Sql) => Promise<Properties[]>,
  ) {
    this.#name = sql.id(...path);
    this.#onConflict = onConflict;
    this.#holds = holds;
  }

  /** The rows that exist, each with these columns. They must also meet a `condition`. */
  async find<Target extends Keyed>(
    targets: readonly Target[],
    columns: readonly string[],
    condition = sql`true`,
  ): Promise<Map<Target, Properties>> {
    const found = new Map<Target, Properties>();
    for (const chunk of chunksOfIds(targets)) {
      const place = sql`${this.key.choose(idsOf(chunk), (at) => sql.lit(at))} as _spaceunit_place`;
      const list = sql.join([place, ...columns.map((name) => sql.id(name))]);
      const select = sql`select ${list} from ${this.#name} where ${this.key.like(idsOf(chunk))} and ${condition}`;
      for (const row of await this.run(select)) {
        if (row._spaceunit_place !== null) found.set(chunk[Number(row._spaceunit_place)]!, row);
      }
    }
    return found;
  }

  /** The rows that do not exist. */
  async missing<Target extends Keyed>(targets: readonly Target[], condition?: Sql): Promise<Target[]> {
    const found = await this.find(targets, [], condition);
    return targets.filter((target) => !found.has(target));
  }

  /** A trigger may mark a row in place of deleting it, which will do if the row then fails the condition `isLive`. */
  async delete<Target extends Keyed>(targets: readonly Target[], isLive?: Sql): Promise<Target[]> {
    const doubtful = await this.#write(
      chunksOfIds(targets),
      (chunk) => sql`delete from ${this.#name} where ${this.key.among(idsOf(chunk))}`,
    );
    return [...(await this.find(doubtful, [], isLive)).keys()];
  }

  /** The row of an id that differs only in case, or the like, makes this fail on the key. */
  async insert<Row extends KeyedRow>(rows: readonly Row[]): Promise<Row[]> {
    const fits = (chunk: readonly KeyedRow[], row: KeyedRow) =>
      (chunk.length + 1) * row.cells.size <= MOST_PARAMETERS && haveSameColumns(chunk[0]!, row);
    const doubtful = await this.#write(chunksOf(rows, MOST_BYTES, bytesOf, fits), (chunk) => {
      const names = [...chunk[0]!.cells.keys()];
      const values = chunk.map(({ cells }) => sql`(${sql.join(names.map((name) => cells.get(name)))})`);
      return sql`insert ${this.#onConflict} into ${this.#name} (${ids(names)}) ${this.dialect.values} ${sql.join(values)}`;
    });
    // A trigger may have put a row into a table that inherits from this one.
    return this.missing(doubtful);
  }

  /** One statement sets one list of columns, so that no trigger or privilege of another column comes into play. */
  async update<Row extends KeyedRow>(rows: readonly Row[]): Promise<Row[]> {
    const signatureOf = ({ cells }: KeyedRow) =>
      Array.from(cells, ([name, cell]) => `${name}\0${Number(cell === DEFAULT)}`)
        .sort()
        .join();
    const changed = rows.filter(({ cells }) => cells.size > 0);
    const chunks = [...groupBy(changed, signatureOf).values()].flatMap((group) => {
      const keySize = this.key.columns.length;
      const width = group[0]!.cells.size * (keySize + 1) + 2 * keySize;
      const fits = ({ length }: readonly KeyedRow[]) => length < MOST_IDS && (length + 1) * width <= MOST_PARAMETERS;
      return chunksOf(group, MOST_BYTES, bytesOf, fits);
    });
    const doubtful = await this.#write(chunks, (chunk) => {
      const settings = [...chunk[0]!.cells.keys()].map((name) => sql`${sql.id(name)} = ${this.#valueFor(name, chunk)}`);
      return sql`update ${this.#onConflict} ${this.#name} set ${sql.join(settings)} where ${this.key.among(idsOf(chunk))}`;
    });
    // A trigger may skip an update that would change nothing.
    const skipped: Row[] = [];
    for (const row of doubtful) {
      const given = [...row.cells].filter(([, cell]) => cell !== DEFAULT);
      const conditions = given.map(([name, cell]) => this.#holds!(sql.id(name), cell));
      skipped.push(...(await this.missing([row], sql.join([sql`true`, ...conditions], sql` and `))));
    }
    return skipped;
  }

  /** Gives the rows of the statements that have touched fewer than they name. */
  async #write<Row>(chunks: readonly Row[][], statementFor: (chunk: Row[]) => Sql): Promise<Row[]> {
    const short: Row[][] = [];
    for (const chunk of chunks) {
      const statement = statementFor(chunk);
      if (!this.#holds) await this.run(statement);
      else if ((await this.run(sql`${statement} returning 1`)).length < chunk.length) short.push(chunk);
    }
    return short.flat();
  }

  #valueFor(column: string, rows: readonly KeyedRow[]): unknown {
    const first = rows[0]!.cells.get(column);
    if (first === DEFAULT) return sql`default`;
    const { needsTypedCase, assigned = (parameter) => parameter } = this.dialect;
    if (rows.every(({ cells }) => Object.is(cells.get(column), first))) return assigned(first);
    const valueAt = (at: number) => assigned(rows[at]!.cells.get(column));
    return this.key.choose(idsOf(rows), valueAt, needsTypedCase && sql.id(column));
  }
}

function chunksOfIds<Target extends Keyed>(targets: readonly Target[]): Target[][] {
  return chunksOf(
    targets,
    MOST_BYTES,
    ({ id }) => 2 * bytesIn(id),
    ({ length }, { id }) => length < MOST_IDS && 2 * (length + 1) * id.length <= MOST_PARAMETERS,
  );
}

const idsOf = (targets: readonly Keyed[]): KeyValues[] => targets.map(({ id }) => id);

const bytesOf = ({ id, cells }: KeyedRow): number => bytesIn(cells.values()) + cells.size * bytesIn(id);

function haveSameColumns({ cells: one }: KeyedRow, { cells: other }: KeyedRow): boolean {
  return one.size === other.size && [...other.keys()].every((name) => one.has(name));
}
