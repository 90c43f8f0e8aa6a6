import { addAbortListener } from 'node:events';
import { createQueryId, type RawBuilder, sql } from 'kysely';
import { UnavailableError } from '../../common/faults.js';
import type { InitialLoadContext } from '../data-source.js';
import type { Database, Run } from '../database/database.js';
import type { Mapping } from '../database/mapping.js';
import type { SqlDialect, SqlSession, SqlTable, Statement } from './dialect.js';
import { selectOf, sliceOf } from './sql-select.js';
import { statementsOf } from './sql-statements.js';

/** The sessions of one SQL database, and what is done on them in the same way for every dialect. */
export class SqlDatabase implements Database {
  readonly #open = new Set<SqlSession>();
  readonly #idle: SqlSession[] = [];
  readonly #siblings: SqlDatabase[] = [];
  #closed = false;

  constructor(readonly dialect: SqlDialect) {}

  compile(statement: RawBuilder<unknown>): Statement {
    return this.dialect.compiler.compileQuery(statement.toOperationNode(), createQueryId());
  }

  async *read(mapping: Mapping, context: InitialLoadContext, noteQuery: (text: string) => void) {
    const type = context.describe(mapping.type);
    const whole = this.compile(selectOf(mapping, type)).sql;
    noteQuery(whole);
    const { session, release } = await this.lease(context.signal);
    try {
      const columns = await session.describe(whole);
      const slice = sliceOf(mapping, type, columns, context, this.dialect);
      const select = slice ? this.compile(selectOf(mapping, type, slice)).sql : whole;
      noteQuery(select);
      const entryOf = mapping.entryMaker(
        new Map(columns.flatMap(({ name, decode }) => (decode ? [[name, decode]] : []))),
      );
      for await (const rows of session.stream(select, context.fetchSize)) yield rows.map(entryOf);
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
