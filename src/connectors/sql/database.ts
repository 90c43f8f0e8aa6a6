import { addAbortListener } from 'node:events';
import { createQueryId, type RawBuilder, sql } from 'kysely';
import { UnavailableError } from '../../common/faults.js';
import type { ColdTable, Place } from '../cold-table.js';
import type { Load, Run, TableStore } from '../tables.js';
import type { Mapping } from '../mapping.js';
import type { SqlDialect, SqlSession, SqlTable, Statement } from './dialect.js';
import { selectOf, sliceOf } from './select.js';
import { statementsOf } from './statements.js';

/** The sessions of one SQL database, and what is done on them in the same way for every dialect. */
export class SqlDatabase implements TableStore {
  readonly #open = new Set<SqlSession>();
  readonly #idle: SqlSession[] = [];
  readonly #siblings: SqlDatabase[] = [];
  #closed = false;

  constructor(readonly dialect: SqlDialect) {}

  compile(statement: RawBuilder<unknown>): Statement {
    return this.dialect.compiler.compileQuery(statement.toOperationNode(), createQueryId());
  }

  async *read(mapping: Mapping, load: Load) {
    const whole = this.compile(selectOf(mapping, load)).sql;
    load.noteQuery(whole);
    const { session, release } = await this.lease(load.signal);
    try {
      const columns = await session.describe(whole);
      const slice = sliceOf(mapping, load, columns, this.dialect);
      const select = slice ? this.compile(selectOf(mapping, load, slice)).sql : whole;
      load.noteQuery(select);
      const entryOf = mapping.entryMaker(
        new Map(columns.flatMap(({ name, decode }) => (decode ? [[name, decode]] : []))),
      );
      for await (const rows of session.stream(select, load.fetchSize)) yield rows.map(entryOf);
    } finally {
      release(false);
    }
  }

  write(runs: readonly Run[], signal: AbortSignal): Promise<void> {
    return this.transact(signal, async (session) => {
      // Asked anew for each batch, as a table may have been altered to let a parked change in.
      const tables = new Map<Mapping, SqlTable>();
      for (const run of runs) {
        const { mapping } = run;
        if (!tables.has(mapping)) {
          const name = this.compile(sql.table(mapping.table)).sql;
          tables.set(mapping, { columns: await session.columnsOf(name), keys: await session.keysOf(name) });
        }
        for (const statement of statementsOf(run, tables.get(mapping)!, this.dialect)) {
          await session.run(this.compile(statement));
        }
      }
    });
  }

  async coldTable(place: Place): Promise<ColdTable> {
    const { sqlTable } = await import('./cold-table.js');
    const table = await sqlTable(this, this.dialect.kind, place);
    await table.create();
    return table;
  }

  /** An abort ends the connection, so work that was given up cannot commit after its repeat. */
  async transact<T>(signal: AbortSignal, work: (session: SqlSession) => Promise<T>): Promise<T> {
    const { session, release } = await this.lease(signal);
    let committed = false;
    try {
      await session.run({ sql: 'begin', parameters: [] });
      const result = await work(session);
      signal.throwIfAborted();
      await session.run({ sql: 'commit', parameters: [] });
      committed = true;
      return result;
    } finally {
      release(committed);
    }
  }

  /** A session for the caller alone, which an abort closes. */
  async lease(signal: AbortSignal): Promise<{ session: SqlSession; release: (isReusable: boolean) => void }> {
    signal.throwIfAborted();
    if (this.#closed) throw new UnavailableError('The connection has been closed');
    const idle = this.#idle.pop();
    const session = idle ?? this.dialect.createSession();
    this.#open.add(session);
    const discard = (): void => {
      if (this.#open.delete(session)) session.close();
    };
    const listener = addAbortListener(signal, discard);
    const release = (isReusable: boolean): void => {
      listener[Symbol.dispose]();
      if (isReusable && this.#open.has(session)) this.#idle.push(session);
      else discard();
    };
    try {
      if (!idle) await session.open();
    } catch (error) {
      release(false);
      throw error;
    }
    return { session, release };
  }

  /** The same database on sessions of another kind, which are closed with these. */
  withSessions(createSession: () => SqlSession): SqlDatabase {
    const sibling = new SqlDatabase({ ...this.dialect, createSession });
    sibling.#closed = this.#closed;
    this.#siblings.push(sibling);
    return sibling;
  }

  explain(error: unknown): Error {
    return this.dialect.explain(error);
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const session of this.#open) session.close();
    this.#open.clear();
    for (const sibling of this.#siblings) await sibling.close();
  }
}
