import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { ConstantBackoff, handleWhen, retry } from 'cockatiel';
import { Thread } from '../../common/thread.js';
import { toJson } from '../shared/json.js';
import { toBuffer } from '../shared/values.js';
import { type Sql, sql, type Statement } from '../sql/kysely.js';
import { type Result, type RowInsert, SqliteConnection } from './connection.js';
import { isBusy } from './faults.js';
import { encoderFor } from './values.js';
import { SetupError, UnavailableError } from '../../common/faults.js';
import type { Properties } from '../../query/syntax.js';
import { type Decoder, DECODERS } from '../shared/column-types.js';
import type { ResultColumn, SqlSession, SqlTable, TableColumn } from '../sql/dialect.js';
import { compile } from './statements.js';

const TIME = /^(DATE|TIMESTAMP)/i;

/** SQLite has no such types, and a column's declared one is all that tells of them. */
const DECLARED: readonly [RegExp, Decoder][] = [
  [/^BOOL/i, DECODERS.boolean],
  [TIME, (value) => (typeof value === 'string' ? DECODERS.date(value) : value)],
  [/^JSON/i, DECODERS.json],
];

/** A wait inside SQLite would go on after the session had been closed, and its statement could then overwrite a later one. */
const whileBusy = retry(handleWhen(isBusy), { maxAttempts: 100, backoff: new ConstantBackoff(10) });

interface ColumnInfo {
  readonly name: string;
  readonly type: string;
  readonly pk: number;
  readonly hidden: number;
}

/** A connection on a thread of its own. One that `ownsFile` creates it, and gives it a write-ahead log. */
export class SqliteSession implements SqlSession {
  readonly #thread = new Thread<SqliteConnection>(new URL('./thread.js', import.meta.url));
  #isClosed = false;

  constructor(
    private readonly file: string,
    private readonly ownsFile: boolean,
  ) {}

  async open(): Promise<void> {
    if (this.ownsFile) await mkdir(dirname(this.file), { recursive: true });
    else if (!existsSync(this.file)) throw new SetupError(`There is no SQLite database at ${this.file}`);
    // With that log, readers in other processes never hold a writer up.
    await this.#call((thread) =>
      thread.call('open', this.file, this.ownsFile ? [compile(sql`pragma journal_mode = wal`)] : []),
    );
  }

  async run(statement: Sql | Statement): Promise<Properties[]> {
    return objectsOf(await this.#call((thread) => thread.call('query', compile(statement))));
  }

  insert(insert: RowInsert, values: readonly unknown[]): Promise<[place: number, reason: string][]> {
    return this.#call((thread) => thread.call('insert', insert, values));
  }

  async describe(select: Sql): Promise<ResultColumn[]> {
    // With the retries, a load waits ten seconds for a writer.
    await this.run(sql`pragma busy_timeout = 100`);
    await this.run(sql`pragma query_only = on`);
    return (await this.#call((thread) => thread.call('columns', compile(select)))).map(({ name, type }) => {
      const decode = DECLARED.find(([pattern]) => pattern.test(type ?? ''))?.[1];
      return { name, isInteger: !decode, decode };
    });
  }

  async *stream(select: Sql, fetchSize: number): AsyncGenerator<Properties[]> {
    const statement = compile(select);
    // The first read takes the lock, and the transaction keeps it, so no fetch finds the file busy.
    await this.run(sql`begin`);
    await this.run(sql`select 1 from sqlite_schema limit 1`);
    const names = (await this.#call((thread) => thread.call('columns', statement))).map(({ name }) => name);
    const fetch = () => this.#call((thread) => thread.call('fetch', statement, fetchSize));
    for (let next: Promise<unknown[][]> | undefined = fetch(); next;) {
      const rows: unknown[][] = await next;
      // The thread works on the next batch meanwhile.
      next = rows.length < fetchSize ? undefined : fetch();
      next?.catch(() => {});
      yield objectsOf({ names, rows });
    }
  }

  async tableOf(table: Sql): Promise<SqlTable> {
    const { columns, keys, isStrict } = await this.schemaOf(table);
    const columnOf = ({ name, type, hidden }: ColumnInfo): TableColumn => ({
      name,
      isGenerated: hidden !== 0,
      isFinerThanDate: TIME.test(type),
      encode: /^JSON/i.test(type) ? toJson : encoderFor(type, isStrict),
    });
    return { columns: columns.map(columnOf), keys };
  }

  async schemaOf(table: Sql): Promise<{ columns: ColumnInfo[]; keys: string[][]; isStrict: boolean }> {
    const columns = (await this.run(sql`pragma table_xinfo(${table})`)) as unknown as ColumnInfo[];
    if (columns.length === 0) throw new SetupError(`${this.file} has no table ${compile(table).sql}`);
    const keys = [columns.filter(({ pk }) => pk).map(({ name }) => name)];
    for (const { name, unique, partial } of await this.run(sql`pragma index_list(${table})`)) {
      if (!unique || partial) continue;
      keys.push((await this.run(sql`select name from pragma_index_info(${name})`)).map((part) => part.name as string));
    }
    const [listed] = await this.run(sql`pragma table_list(${table})`);
    return { columns, keys, isStrict: Boolean(listed?.strict) };
  }

  /** A statement that is under way runs to its end. */
  async close(): Promise<void> {
    this.#isClosed = true;
    // This leaves every row in the one file, even if somebody else has that open.
    const checkpoint = this.ownsFile && this.#thread.call('rows', compile(sql`pragma wal_checkpoint(truncate)`));
    await Promise.allSettled([checkpoint, this.#thread.call('close'), this.#thread.close()]);
  }

  #call<T>(call: (thread: Thread<SqliteConnection>) => Promise<T>): Promise<T> {
    return whileBusy.execute(() => {
      if (this.#isClosed) throw new UnavailableError(`${this.file} has been closed`);
      return call(this.#thread);
    });
  }
}

function objectsOf({ names, rows }: Result): Properties[] {
  return rows.map((values) => {
    const row: Properties = {};
    for (let at = 0; at < names.length; at++) {
      const value = values[at];
      row[names[at]!] = value instanceof Uint8Array ? toBuffer(value) : value;
    }
    return row;
  });
}
