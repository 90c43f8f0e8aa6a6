import { setTimeout as sleep } from 'node:timers/promises';
import { bulkhead } from 'cockatiel';
import { UnavailableError } from '../../common/faults.js';
import { memoize } from '../../query/memoize.js';
import {
  BODY,
  callInTime,
  type Cell,
  type ColdTable,
  DATE,
  type Figure,
  type Filter,
  KEY,
  PENDING,
  type ColdTableSettings,
  type Row,
  type Sorting,
  STATE_TABLE,
} from '../cold-table.js';
import type { Database } from '../database.js';
import type { TablePath } from '../mapping.js';
import { chunksOf } from '../shared/chunks.js';
import type { SqlDialect, SqlSession } from './dialect.js';
import { blankRows, ids, sql, type Sql, type Statement } from './kysely.js';
import { SessionPool } from './pool.js';
import { MOST_BYTES, MOST_PARAMETERS } from './statements.js';

const RETRY_PAUSE = 10;
/** As many as the pool can have. */
const MOST_DEAD_CONNECTIONS = 8;
const STATES = sql.id(STATE_TABLE);

/** The cold tier in a SQL database. Each statement commits by itself. */
export class SqlColdTable implements ColdTable {
  readonly #dialect: SqlDialect;
  readonly #connections: ReturnType<typeof bulkhead>;
  #path: TablePath;
  /** Batches repeat their INSERT. */
  readonly #insertFor = memoize(20, (shape) => this.#insert(...(JSON.parse(shape) as [string[], number, boolean])));

  constructor(
    private readonly database: SessionPool & Database,
    private readonly settings: ColdTableSettings,
  ) {
    this.#dialect = database.dialect;
    this.#connections = bulkhead(this.#dialect.cold.connections, Infinity);
    this.#path = settings.path;
  }

  get #table(): Sql {
    return sql.id(...this.#path);
  }

  async create(): Promise<this> {
    const { cold } = this.#dialect;
    const { key, body } = cold.types;
    const byDate = sql`(${ids([DATE, KEY])})`;
    const columns = sql`${sql.id(KEY)} ${key} primary key, ${sql.id(DATE)} ${key} not null,
      ${sql.id(PENDING)} ${key} not null, ${sql.id(BODY)} ${body} not null`;
    await cold.createDatabase?.();
    // In format 1, a name with a dot is that of one table, which may hold rows.
    if (this.#path.length > 1 && (await this.#exists(this.settings.table))) this.#path = [this.settings.table];
    const [schema, name] = [this.#path.slice(0, -1), this.#path.at(-1)!];
    const index = cold.qualifiesIndex
      ? sql`${sql.id(...schema, name + DATE)} on ${sql.id(name)}`
      : sql`${sql.id(name + DATE)} on ${this.#table}`;
    for (const statement of [
      sql`create table if not exists ${STATES} (name ${key} primary key, revision integer not null, state ${body} not null)`,
      ...(cold.hasInlineIndex
        ? [sql`create table if not exists ${this.#table} (${columns}, index ${byDate})`]
        : [
            sql`create table if not exists ${this.#table} (${columns})`,
            sql`create index if not exists ${index} ${byDate}`,
          ]),
    ]) {
      // PostgreSQL fails the loser of a race to create.
      await this.#run(statement).catch((error: unknown) => {
        if (error instanceof UnavailableError) throw error;
        return this.#run(statement);
      });
    }
    return this;
  }

  async readState(): Promise<string | undefined> {
    const [row] = await this.#run(sql`select state from ${STATES} where name = ${this.settings.table}`);
    return row?.state as string | undefined;
  }

  async offerState(state: string, revision: number): Promise<void> {
    const isNext = sql`${STATES}.revision = ${sql.lit(revision - 1)}`;
    await this
      .#run(sql`insert into ${STATES} (name, revision, state) values (${this.settings.table}, ${revision}, ${state})
      ${this.#dialect.updateIf(['name'], ['state', 'revision'], isNext)}`);
  }

  async addColumn(column: string, isText: boolean): Promise<void> {
    const type = this.#dialect.cold.types[isText ? 'text' : 'number'];
    try {
      await this.#run(sql`alter table ${this.#table} add column ${sql.id(column)} ${type}`);
    } catch (error) {
      const { columns } = await this.#use((session) => session.tableOf(this.#path));
      if (!columns.some(({ name }) => name === column)) throw error;
    }
  }

  async write(rows: readonly Row[], tentative: boolean): Promise<void> {
    const columns = Object.keys(rows[0] ?? {});
    const fits = (chunk: readonly Row[]) => chunk.length * columns.length < MOST_PARAMETERS;
    for (const chunk of chunksOf(rows, MOST_BYTES, (row) => (row[BODY] as string).length, fits)) {
      const parameters: Cell[] = [];
      for (const row of chunk) for (const column of columns) parameters.push(row[column]!);
      await this.#run({ ...this.#insertFor(JSON.stringify([columns, chunk.length, tentative])), parameters });
    }
  }

  select(filter: Filter, columns: readonly string[], order: readonly Sorting[], limit: number): Promise<Row[]> {
    const keys = order.flatMap(({ column, descending, nullsFirst }) => [
      ...(nullsFirst === undefined ? [] : [sql`${sql.id(column)} is null ${direction(nullsFirst)}`]),
      sql`${sql.id(column)} ${direction(descending)}`,
    ]);
    const sorting = keys.length > 0 ? sql`order by ${sql.join(keys)}` : sql``;
    return this.#run(
      sql`select ${ids(columns)} from ${this.#table} where ${conditionOf(filter)} ${sorting} limit ${sql.lit(limit)}`,
    );
  }

  async summarize(filter: Filter, groups: readonly string[], figures: readonly Figure[]): Promise<Cell[][]> {
    const results = figures.map(({ kind, column }) =>
      kind === 'magnitude' ? sql`sum(abs(${sql.id(column)}))` : sql`${sql.raw(kind)}(${sql.id(column)})`,
    );
    const list = [...groups.map((name) => sql.id(name)), ...results].map(
      (one, at) => sql`${one} as ${sql.id(`_${at}`)}`,
    );
    const grouping = groups.length > 0 ? sql`group by ${ids(groups)}` : sql``;
    const rows = await this.#run(
      sql`select ${sql.join(list)} from ${this.#table} where ${conditionOf(filter)} ${grouping}`,
    );
    return rows.map((row) => list.map((_, at) => row[`_${at}`]!));
  }

  async setPending(filter: Filter, spaceId: string): Promise<void> {
    await this.#run(sql`update ${this.#table} set ${sql.id(PENDING)} = ${spaceId} where ${conditionOf(filter)}`);
  }

  async remove(filter: Filter): Promise<void> {
    await this.#run(sql`delete from ${this.#table} where ${conditionOf(filter)}`);
  }

  async #exists(table: string): Promise<boolean> {
    return (await this.#run(this.#dialect.cold.findTable(table))).length > 0;
  }

  #insert(columns: string[], count: number, tentative: boolean): Statement {
    const mayReplace = tentative ? sql`${sql.id(this.#path.at(-1)!, PENDING)} <> ''` : sql`1 = 1`;
    const others = columns.filter((name) => name !== KEY);
    return this.#dialect.compile(sql`insert into ${this.#table} (${ids(columns)})
      values ${blankRows(count, columns.length)} ${this.#dialect.updateIf([KEY], others, mayReplace)}`);
  }

  async #run(statement: Sql | Statement): Promise<Row[]> {
    const rows = await this.#use((session) => session.run(statement));
    // MySQL compares text by its code points only in a binary column.
    for (const row of rows) for (const name in row) if (Buffer.isBuffer(row[name])) row[name] = row[name].toString();
    return rows as Row[];
  }

  #use<T>(work: (session: SqlSession) => Promise<T>): Promise<T> {
    return callInTime(this.database, this.settings, (signal) =>
      this.#connections.execute(() => this.#attempt(work, signal)),
    );
  }

  async #attempt<T>(work: (session: SqlSession) => Promise<T>, signal: AbortSignal): Promise<T> {
    for (let losses = 0; ; await sleep(RETRY_PAUSE)) {
      let wasOpen = false;
      try {
        return await this.database.use(signal, (session) => {
          wasOpen = true;
          return work(session);
        });
      } catch (error) {
        // An outage that is over leaves dead connections behind, and only using them shows it.
        const isLost = wasOpen && this.database.explain(error) instanceof UnavailableError;
        if (!this.#dialect.cold.isBusy?.(error) && !(isLost && ++losses <= MOST_DEAD_CONNECTIONS)) throw error;
      }
    }
  }
}

const direction = (descending = false): Sql => (descending ? sql`desc` : sql`asc`);

function conditionOf(filter: Filter): Sql {
  if ('filters' in filter) {
    if (filter.filters.length === 0) return filter.kind === 'and' ? sql`1 = 1` : sql`1 = 0`;
    return sql`(${sql.join(filter.filters.map(conditionOf), filter.kind === 'and' ? sql` and ` : sql` or `)})`;
  }
  const column = sql.id(filter.column);
  if (filter.kind === 'compare') return sql`${column} ${sql.raw(filter.operator)} ${filter.value}`;
  const not = filter.negated ? sql`not ` : sql``;
  return filter.kind === 'in' ? sql`${column} ${not}in (${sql.join(filter.values)})` : sql`${column} is ${not}null`;
}
