import { setTimeout as sleep } from 'node:timers/promises';
import { bulkhead } from 'cockatiel';
import { isBusy } from '../sqlite/faults.js';
import { UnavailableError } from '../../common/faults.js';
import type { SqlSession } from './dialect.js';
import type { SqlDatabase } from './database.js';
import { patiently } from '../shared/patience.js';
import { type SqlKind, SqlText, TYPES } from './sql-text.js';
import {
  BODY,
  type Cell,
  type ColdTable,
  DATE,
  type Figure,
  type Filter,
  KEY,
  PENDING,
  type Place,
  type Row,
  type Sorting,
  STATE_TABLE,
} from '../cold-table.js';

const MOST_CONNECTIONS = 8;
// Inside what every database allows one statement.
const MOST_PARAMETERS = 20_000;
const MOST_CHARACTERS = 2 ** 20;
const RETRY_PAUSE = 10;

export async function sqlTable(database: SqlDatabase, kind: SqlKind, place: Place): Promise<ColdTable> {
  const target = place.location;
  if (kind !== 'sqlite') return new SqlTable(database, kind, place);
  const { createIfMissing } = await import('../sqlite/session.js');
  const { ThreadedSqliteSession } = await import('../sqlite/threaded-session.js');
  createIfMissing(target);
  return new SqlTable(
    database.withSessions(() => new ThreadedSqliteSession(target)),
    kind,
    place,
  );
}

/** The cold tier in SQLite, PostgreSQL or MySQL. Each statement commits by itself. */
class SqlTable implements ColdTable {
  readonly #connections = bulkhead(MOST_CONNECTIONS, Infinity);
  readonly #table: string;

  constructor(
    private readonly database: SqlDatabase,
    private readonly kind: SqlKind,
    private readonly place: Place,
  ) {
    this.#table = new SqlText(kind).name(place.table);
  }

  async create(): Promise<void> {
    const { key, body } = TYPES[this.kind];
    const isMysql = this.kind === 'mysql';
    const columns = `${KEY} ${key} primary key, ${DATE} ${key} not null, ${PENDING} ${key} not null, ${BODY} ${body} not null`;
    const index = new SqlText(this.kind).name(`${this.place.table}${DATE}`);
    for (const text of [
      `create table if not exists ${STATE_TABLE} (name ${key} primary key, revision integer not null, state ${body} not null)`,
      `create table if not exists ${this.#table} (${columns}${isMysql ? `, index (${DATE}, ${KEY})` : ''})`,
      ...(isMysql ? [] : [`create index if not exists ${index} on ${this.#table} (${DATE}, ${KEY})`]),
    ]) {
      // PostgreSQL fails the loser of a race to create.
      await this.#run(() => text).catch((error: unknown) => {
        if (error instanceof UnavailableError) throw error;
        return this.#run(() => text);
      });
    }
  }

  async readState(): Promise<string | undefined> {
    const [row] = await this.#run(
      ({ value }) => `select state from ${STATE_TABLE} where name = ${value(this.place.table)}`,
    );
    return row?.state as string | undefined;
  }

  async offerState(state: string, revision: number): Promise<void> {
    await this.#run((sql) => {
      const values = [this.place.table, revision, state].map(sql.value).join();
      const isNext = `${STATE_TABLE}.revision = ${revision - 1}`;
      // MySQL assigns in order, so the revision comes last.
      const otherwise = sql.onConflict(STATE_TABLE, 'name', ['state', 'revision'], isNext);
      return `insert into ${STATE_TABLE} (name, revision, state) values (${values}) ${otherwise}`;
    });
  }

  async addColumn(column: string, isText: boolean): Promise<void> {
    const type = TYPES[this.kind][isText ? 'text' : 'number'];
    try {
      await this.#run(({ name }) => `alter table ${this.#table} add column ${name(column)} ${type}`);
    } catch (error) {
      const columns = await this.#session((session) => session.columnsOf(this.#table));
      if (!columns.some(({ name }) => name === column)) throw error;
    }
  }

  async write(rows: readonly Row[], tentative: boolean): Promise<void> {
    const columns = Object.keys(rows[0] ?? {});
    const table = this.#table;
    const mayReplace = tentative ? `${table}.${PENDING} <> ''` : '1 = 1';
    for (const chunk of chunksOf(rows, columns.length)) {
      await this.#run((sql) => {
        const values = chunk.map((row) => `(${columns.map((column) => sql.value(row[column]!)).join()})`);
        const otherwise = sql.onConflict(table, KEY, columns, mayReplace);
        return `insert into ${table} (${columns.map(sql.name).join()}) values ${values.join()} ${otherwise}`;
      });
    }
  }

  select(filter: Filter, columns: readonly string[], order: readonly Sorting[], limit: number): Promise<Row[]> {
    return this.#run(
      (sql) =>
        `select ${columns.map(sql.name).join()} from ${this.#table} where ${sql.condition(filter)} ${sql.order(order)} limit ${limit}`,
    );
  }

  async summarize(filter: Filter, groups: readonly string[], figures: readonly Figure[]): Promise<Cell[][]> {
    const rows = await this.#run(({ name, condition }) => {
      const results = figures.map(({ kind, column }) =>
        kind === 'magnitude' ? `sum(abs(${name(column)}))` : `${kind}(${name(column)})`,
      );
      const list = [...groups.map(name), ...results].map((result, place) => `${result} as _${place}`);
      const grouping = groups.length > 0 ? `group by ${groups.map(name).join()}` : '';
      return `select ${list.join()} from ${this.#table} where ${condition(filter)} ${grouping}`;
    });
    return rows.map((row) => [...groups, ...figures].map((_, place) => row[`_${place}`]!));
  }

  async setPending(filter: Filter, memory: string): Promise<void> {
    await this.#run(
      (sql) => `update ${this.#table} set ${PENDING} = ${sql.value(memory)} where ${sql.condition(filter)}`,
    );
  }

  async remove(filter: Filter): Promise<void> {
    await this.#run((sql) => `delete from ${this.#table} where ${sql.condition(filter)}`);
  }

  async #run(spell: (sql: SqlText) => string): Promise<Row[]> {
    const text = new SqlText(this.kind);
    const statement = { sql: spell(text), parameters: text.parameters };
    const rows = await this.#session((session) => session.run(statement));
    if (this.kind !== 'mysql') return rows as Row[];
    for (const row of rows) for (const name in row) if (Buffer.isBuffer(row[name])) row[name] = row[name].toString();
    return rows as Row[];
  }

  #session<T>(work: (session: SqlSession) => Promise<T>): Promise<T> {
    return patiently(this.database, this.place, (signal) =>
      this.#connections.execute(() => this.#attempt(work, signal)),
    );
  }

  async #attempt<T>(work: (session: SqlSession) => Promise<T>, signal: AbortSignal): Promise<T> {
    for (let losses = 0; ; await sleep(RETRY_PAUSE)) {
      let lease: Awaited<ReturnType<SqlDatabase['lease']>> | undefined;
      try {
        lease = await this.database.lease(signal);
        const result = await work(lease.session);
        lease.release(true);
        return result;
      } catch (error) {
        // A statement that found SQLite busy stays active, and would keep later ones on its connection from committing.
        lease?.release(false);
        // An outage that is over leaves dead connections behind, and only using them shows it.
        const isLost = lease && this.database.explain(error) instanceof UnavailableError;
        if (!isBusy(error) && !(isLost && ++losses <= MOST_CONNECTIONS)) throw error;
      }
    }
  }
}

function* chunksOf(rows: readonly Row[], width: number): Generator<readonly Row[]> {
  let [start, characters] = [0, 0];
  for (let end = 1; end <= rows.length; end++) {
    characters += (rows[end - 1]![BODY] as string).length;
    if (end < rows.length && characters < MOST_CHARACTERS && (end - start) * width < MOST_PARAMETERS) continue;
    yield rows.slice(start, end);
    [start, characters] = [end, 0];
  }
}
