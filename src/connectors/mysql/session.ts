import { addAbortListener } from 'node:events';
import type { Duplex } from 'node:stream';
import mysql from 'mysql2';
import { toJson } from '../shared/json.js';
import type { Properties } from '../../query/syntax.js';
import type { CellFault, TablePath } from '../mapping.js';
import { type Decoder, DECODERS } from '../shared/column-types.js';
import { integerOf, ValueError } from '../shared/values.js';
import { holdsJsonText, kindIn } from '../sql/archive/kinds.js';
import type { IdKind, ResultColumn, ServerSession, ServerTable } from '../sql/dialect.js';
import { compilerOf, ids, MysqlQueryCompiler, sql, type Sql, type Statement } from '../sql/kysely.js';
import { withoutRows } from '../sql/select.js';
import { integerParameterOf, parameterOf } from '../sql/values.js';
import { TextCheck } from './text-check.js';

const { TINY, SHORT, INT24, LONG, LONGLONG, FLOAT, BIT, DATE, DATETIME, TIMESTAMP, JSON: JSON_TEXT } = mysql.Types;

// Without a strict mode the server cuts a value to fit. A long pause in reading is the space at work.
const SETTINGS = sql`set time_zone = '+00:00', net_write_timeout = 3600,
  sql_mode = concat_ws(',', nullif(@@sql_mode, ''), 'STRICT_ALL_TABLES', 'NO_AUTO_VALUE_ON_ZERO')`;

/** The bytes in the character set of the connection, which is that of the parameters. */
const exactly = (column: Sql) => sql`cast(cast(${column} as char) as binary)`;

/** Parameters are text, and MySQL compares text with a number as two doubles. */
const asDecimal = (parameter: unknown) => sql`cast(${parameter} as decimal(65, 30))`;

const LOADS_AS_TEXT = /^((var)?char|(tiny|medium|long)?text|enum|set|decimal|time|uuid|inet[46])\b/;

const ID_KINDS: readonly [RegExp, IdKind][] = [
  [LOADS_AS_TEXT, 'text'],
  [/^((tiny|small|medium|big)?int|double|float|year)/, 'a number'],
  [/^(date|timestamp)/, 'a Date'],
];

type ColumnInfo = Record<'Field' | 'Type' | 'Null' | 'Extra' | 'Comment', string> & { Default: string | null };

export const compile = compilerOf(new MysqlQueryCompiler());

export class MysqlSession implements ServerSession {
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
      const typeId = `${columnType} ${columnLength}`;
      // MariaDB's JSON is text with a mark.
      if (columnType === JSON_TEXT || extendedFormat === 'json')
        return { name, isInteger: false, decode: DECODERS.json };
      const isFlag = (columnType === TINY || columnType === BIT) && columnLength === 1;
      const isInteger = !isFlag && [TINY, SHORT, INT24, LONG, LONGLONG].includes(columnType);
      return { name, typeId, isInteger, decode: isFlag ? flagOf : decoderOf(columnType) };
    });
  }

  async *stream(select: Sql, fetchSize: number, fault: CellFault): AsyncGenerator<Properties[]> {
    const check = new TextCheck(select);
    // As text, the server sends six digits of a float. A prepared statement gets all its bits.
    const method = (await this.describe(select)).some(({ decode }) => decode === shortestFloat) ? 'execute' : 'query';
    const rows: Properties[] = [];
    for await (const row of this.#rowsOf(method, select, fetchSize)) {
      check.note(row);
      if (rows.push(row) === fetchSize) yield rows.splice(0);
    }
    await check.verify((statement) => this.#rowsOf('query', statement, fetchSize), fault);
    yield rows;
  }

  #rowsOf(method: 'query' | 'execute', select: Sql, highWaterMark: number): AsyncIterable<Properties> {
    const { signal } = this.#lost;
    signal.throwIfAborted();
    const stream = this.#connection[method](compile(select).sql).stream({ highWaterMark });
    const listener = addAbortListener(signal, () => stream.destroy(signal.reason as Error));
    return stream.once('close', () => listener[Symbol.dispose]());
  }

  async tableOf(path: TablePath): Promise<ServerTable> {
    const table = sql.id(...path);
    const rows = (await this.run(sql`show full columns from ${table}`)) as unknown as ColumnInfo[];
    // MariaDB lists a JSON column as longtext, and tells them apart only in a result.
    const long = rows.filter(({ Type }) => Type.startsWith('longtext')).map(({ Field }) => Field);
    const described = long.length > 0 ? await this.describe(sql`select ${ids(long)} from ${table}`) : [];
    const json = described.filter(({ decode }) => decode === DECODERS.json).map(({ name }) => name);
    const columns = rows.map(({ Field, Type, Null, Default, Extra, Comment }) => ({
      name: Field,
      // MariaDB shows the width of every integer.
      type: json.includes(Field) ? 'json' : Type.replace(/^bigint\(\d+\)/, 'bigint'),
      comment: Comment,
      isRequired: Null === 'NO',
      hasDefault: Default !== null || Extra.includes('auto_increment'),
      isNumbered: Extra.includes('auto_increment'),
      isGenerated: /(VIRTUAL|STORED) GENERATED/.test(Extra),
      idKind: ID_KINDS.find(([pattern]) => pattern.test(Type))?.[1],
      exactly: LOADS_AS_TEXT.test(Type) ? exactly : undefined,
      respells: () => !/char|text/.test(Type.replace(/\(.*/s, '')),
      isNumeric: /^((tiny|small|medium|big)?int|decimal|double|float)/.test(Type),
      operand: /^((tiny|small|medium|big)?int|decimal)/.test(Type) ? asDecimal : undefined,
      encode: json.includes(Field) || holdsJsonText(Type, kindIn(Comment)) ? toJson : encoderOf(Type),
    }));
    const parts = await this.run(sql`show index from ${table} where Non_unique = 0`);
    const keys = [...new Set(parts.map(({ Key_name }) => Key_name))].map((name) =>
      parts.filter(({ Key_name }) => Key_name === name).map(({ Column_name }) => Column_name as string),
    );
    // Bytes take twice their size in the text of a statement.
    const [limit] = await this.run(sql`select @@max_allowed_packet div 2 - 65536 as bytes`);
    return { columns, keys, takesBulk: true, mostBytes: Number(limit!.bytes) };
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

/** The number with the fewest digits that is the same float, such as 0.1 for 0.10000000149011612. */
function shortestFloat(value: unknown): number {
  for (let digits = 6; digits <= 9; digits++) {
    const short = Number((value as number).toPrecision(digits));
    if (Math.fround(short) === value) return short;
  }
  return value as number;
}

function decoderOf(type: number): Decoder | undefined {
  if (type === FLOAT) return shortestFloat;
  if (type === LONGLONG) return (value) => integerOf(value as string);
  return [DATE, DATETIME, TIMESTAMP].includes(type) ? DECODERS.date : undefined;
}

/** MySQL would store the character codes of a number's digits. */
function bitsOf(value: unknown): unknown {
  if (!['boolean', 'number', 'bigint'].includes(typeof value)) return parameterOf(value);
  const digits = String(integerParameterOf(value));
  if (!/^\d+$/.test(digits)) throw new ValueError('is out of the range of a column of bits');
  const hex = BigInt(digits).toString(16);
  return Buffer.from(hex.length % 2 ? `0${hex}` : hex, 'hex');
}

function encoderOf(type: string): (value: unknown) => unknown {
  if (type === 'json') return toJson;
  if (/^(tiny|small|medium|big)?int/.test(type)) return integerParameterOf;
  if (type.startsWith('bit')) return bitsOf;
  if (!/^(date|timestamp)/.test(type)) return parameterOf;
  return (value) =>
    value instanceof Date ? String(parameterOf(value)).replace('T', ' ').slice(0, -1) : parameterOf(value);
}
