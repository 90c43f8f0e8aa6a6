import type { Duplex } from 'node:stream';
import mysql from 'mysql2';
import { toJson } from '../shared/json.js';
import type { Properties } from '../../query/syntax.js';
import { type Decoder, DECODERS } from '../shared/column-types.js';
import { integerOf } from '../shared/values.js';
import type { ResultColumn, SqlSession, SqlTable } from '../sql/dialect.js';
import { compilerOf, MysqlQueryCompiler, sql, type Sql, type Statement } from '../sql/kysely.js';
import { withoutRows } from '../sql/select.js';
import { integerParameterOf, parameterOf } from '../sql/values.js';

const { TINY, SHORT, INT24, LONG, LONGLONG, BIT, DATE, DATETIME, TIMESTAMP, JSON: JSON_TEXT } = mysql.Types;

// Without a strict mode the server cuts a value to fit. A long pause in reading is the space at work.
const SETTINGS = sql`set time_zone = '+00:00', net_write_timeout = 3600,
  sql_mode = concat_ws(',', nullif(@@sql_mode, ''), 'STRICT_ALL_TABLES', 'NO_AUTO_VALUE_ON_ZERO')`;

export const compile = compilerOf(new MysqlQueryCompiler());

export class MysqlSession implements SqlSession {
  readonly #connection: mysql.Connection;
  /** A stream of rows hears nothing of a lost connection. */
  readonly #lost = new AbortController();

  constructor(uri: string, connectTimeout: number) {
    const options = {
      supportBigNumbers: true,
      dateStrings: true,
      jsonStrings: true,
      maxPreparedStatements: 50,
      flags: ['-LOCAL_FILES'],
    };
    this.#connection = mysql.createConnection({ uri, connectTimeout, ...options });
    this.#connection.on('error', (error) => this.#lost.abort(error));
  }

  async open(): Promise<void> {
    await this.run(SETTINGS);
  }

  async run(statement: Sql | Statement): Promise<Properties[]> {
    const { sql: text, parameters } = compile(statement);
    const connection = this.#connection.promise();
    const [rows] = await (parameters.length > 0
      ? connection.execute(text, parameters as string[])
      : connection.query(text));
    return Array.isArray(rows) ? (rows as Properties[]) : [];
  }

  async describe(select: Sql): Promise<ResultColumn[]> {
    const [, fields] = await this.#connection.promise().query(compile(withoutRows(select)).sql);
    return fields.map(({ name, columnType = 0, columnLength, extendedFormat }) => {
      // MariaDB's JSON is text with a mark.
      if (columnType === JSON_TEXT || extendedFormat === 'json')
        return { name, isInteger: false, decode: DECODERS.json };
      const isFlag = (columnType === TINY || columnType === BIT) && columnLength === 1;
      const isInteger = !isFlag && [TINY, SHORT, INT24, LONG, LONGLONG].includes(columnType);
      return { name, isInteger, decode: isFlag ? flagOf : decoderOf(columnType) };
    });
  }

  async *stream(select: Sql, fetchSize: number): AsyncGenerator<Properties[]> {
    const { signal } = this.#lost;
    signal.throwIfAborted();
    const stream = this.#connection.query(compile(select).sql).stream({ highWaterMark: fetchSize });
    signal.addEventListener('abort', () => stream.destroy(signal.reason as Error));
    const rows: Properties[] = [];
    for await (const row of stream) if (rows.push(row as Properties) === fetchSize) yield rows.splice(0);
    yield rows;
  }

  async tableOf(table: Sql): Promise<SqlTable> {
    const rows = (await this.run(sql`show columns from ${table}`)) as Record<'Field' | 'Type' | 'Extra', string>[];
    const columns = rows.map(({ Field, Type, Extra }) => ({
      name: Field,
      isGenerated: /(VIRTUAL|STORED) GENERATED/.test(Extra),
      isFinerThanDate: /^(datetime|timestamp)\([456]\)/.test(Type),
      encode: encoderOf(Type),
    }));
    const parts = await this.run(sql`show index from ${table} where Non_unique = 0`);
    // Only keys without nulls, as the upsert fails a clash with another row by setting its key to null.
    const keys = [...new Set(parts.map(({ Key_name }) => Key_name))]
      .map((name) => parts.filter(({ Key_name }) => Key_name === name))
      .filter((key) => key.every(({ Null }) => Null !== 'YES'))
      .map((key) => key.map(({ Column_name }) => Column_name as string));
    return { columns, keys };
  }

  async close(): Promise<void> {
    // The driver's own destroy() only half closes the socket, and leaves its callers waiting.
    (this.#connection as unknown as { stream: Duplex }).stream.destroy();
  }
}

/** A `tinyint(1)` can hold other numbers too. */
function flagOf(value: unknown): unknown {
  const number = Buffer.isBuffer(value) ? value[0] : value;
  return number === 0 || number === 1 ? number === 1 : number;
}

function decoderOf(type: number): Decoder | undefined {
  if (type === LONGLONG) return (value) => integerOf(value as string);
  return [DATE, DATETIME, TIMESTAMP].includes(type) ? DECODERS.date : undefined;
}

function encoderOf(type: string): (value: unknown) => unknown {
  if (type === 'json') return toJson;
  if (/^(tiny|small|medium|big)?int/.test(type)) return integerParameterOf;
  if (type === 'bit(1)') return (value) => (typeof value === 'boolean' ? Buffer.of(Number(value)) : parameterOf(value));
  if (!/^(date|timestamp)/.test(type)) return parameterOf;
  return (value) =>
    value instanceof Date ? String(parameterOf(value)).replace('T', ' ').slice(0, -1) : parameterOf(value);
}
