import pg from 'pg';
import { toJson } from '../shared/json.js';
import { parseJson } from '../../common/exact-json.js';
import type { Properties } from '../../query/syntax.js';
import type { CellFault, TablePath } from '../mapping.js';
import { integerOf, ValueError } from '../shared/values.js';
import type { IdKind, ResultColumn, ServerColumn, ServerSession, ServerTable } from '../sql/dialect.js';
import { compilerOf, PostgresQueryCompiler, sql, type Sql, type Statement } from '../sql/kysely.js';
import { withoutRows } from '../sql/select.js';
import { parameterOf } from '../sql/values.js';

const { BPCHAR, INT2, INT4, INT8, DATE, TIMESTAMP, TIMESTAMPTZ, INTERVAL, JSON: JSON_TEXT, JSONB } = pg.types.builtins;
const { BYTEA, FLOAT4, FLOAT8, OID, UUID } = pg.types.builtins;
const [TEXT_ARRAY, INT8_ARRAY, NUMERIC_ARRAY, DATE_ARRAY, TIMESTAMP_ARRAY] = [1009, 1016, 1231, 1182, 1115];
const [TIMESTAMPTZ_ARRAY, JSON_ARRAY, JSONB_ARRAY, INTERVAL_ARRAY, POINT_ARRAY] = [1185, 199, 3807, 1187, 1017];
const [POINT, CIRCLE] = [600, 718];
const TIMES = [DATE, TIMESTAMP, TIMESTAMPTZ, DATE_ARRAY, TIMESTAMP_ARRAY, TIMESTAMPTZ_ARRAY];

type Parser = (text: string) => unknown;

const stock = (type: number): Parser => pg.types.getTypeParser(type) as Parser;
const anyInstant = stock(TIMESTAMPTZ);
// Date's own parser is several times faster, but knows neither early years nor offsets in seconds.
const ORDINARY = /^[12]\d{3}-[\d :.-]+[+-]\d\d(?::\d\d)?$/;
const instant: Parser = (text) => (ORDINARY.test(text) ? new Date(text) : anyInstant(text));
const withSuffix = (suffix: string) => (text: string) =>
  instant(text.endsWith('infinity') ? text : text.replace(/( BC)?$/, `${suffix}$1`));
const each = (parse: Parser): Parser => {
  const deep = (item: unknown): unknown => (Array.isArray(item) ? item.map(deep) : item && parse(item as string));
  return (text) => deep(stock(TEXT_ARRAY)(text));
};

/** The driver's own would give text for a bigint, round one in JSON, read a time in the local zone, or give what cannot be written back. */
const PARSERS = new Map<number, Parser>([
  [INT8, integerOf],
  [JSON_TEXT, parseJson],
  [JSONB, parseJson],
  [TIMESTAMPTZ, instant],
  [DATE, withSuffix(' 00:00:00+00')],
  [TIMESTAMP, withSuffix('+00')],
  [INT8_ARRAY, each(integerOf)],
  [DATE_ARRAY, each(withSuffix(' 00:00:00+00'))],
  [TIMESTAMP_ARRAY, each(withSuffix('+00'))],
  ...[JSON_ARRAY, JSONB_ARRAY].map((type): [number, Parser] => [type, each(parseJson)]),
  ...[NUMERIC_ARRAY, INTERVAL_ARRAY, POINT_ARRAY].map((type): [number, Parser] => [type, each(String)]),
  ...[INTERVAL, POINT, CIRCLE].map((type): [number, Parser] => [type, String]),
]);

interface ColumnInfo extends Omit<ServerColumn, 'encode'> {
  readonly typeId: number;
  readonly category: string;
}

// Of a domain, the type is the one that it is based on.
const columnsOf = (table: string) => sql`
  select attname as name, attgenerated <> '' as "isGenerated", attidentity = 'a' as "isIdentity",
    coalesce(nullif(typbasetype, 0), atttypid) as "typeId", typcategory as category,
    format_type(coalesce(nullif(typbasetype, 0), atttypid), greatest(typtypmod, atttypmod)) as type,
    coalesce(col_description(attrelid, attnum), '') as comment, attnotnull as "isRequired",
    atthasdef or attidentity <> '' or typdefault is not null as "hasDefault",
    attidentity <> '' or coalesce(pg_get_expr(adbin, adrelid) like 'nextval(%', false) as "isNumbered"
  from pg_attribute join pg_type on pg_type.oid = atttypid left join pg_attrdef on adrelid = attrelid and adnum = attnum
  where attrelid = ${table}::regclass and attnum > 0 and not attisdropped order by attnum`;

// COPY ignores rules, refuses row security, and does not count a row that a trigger puts into an inheriting table.
const traitsOf = (table: string) => sql`
  select relhasrules as "hasRules", not (relhasrules or relrowsecurity or relhassubclass and relkind = 'r') as "takesCopy"
  from pg_class where oid = ${table}::regclass`;

/** The CASE gives the parameter the column's type. Not every type has an equality, but each has a text. */
const holds = (column: Sql, parameter: unknown) =>
  sql`(case when false then ${column} else ${parameter} end)::text collate "C" is not distinct from ${column}::text`;

const INVALID_BYTES = '22021';

/** A value of jsonb has room for twice as much, and so has a string for its escapes. */
const MOST_BYTES = 2 ** 27;

/** The driver leaves COPY to such an object. */
class CopyIn extends pg.Query {
  constructor(
    text: string,
    private readonly chunks: Iterable<Buffer>,
    done: (error: Error | undefined, result: pg.QueryResult) => void,
  ) {
    super(text, done);
  }

  handleCopyInResponse(connection: { sendCopyFromChunk(chunk: Buffer): void; endCopyFrom(): void }): void {
    for (const chunk of this.chunks) connection.sendCopyFromChunk(chunk);
    connection.endCopyFrom();
  }
}

/** A cast to text would drop the padding of a char(n). */
const exactly = (column: Sql) => sql`concat(${column}) collate "C"`;

const PLAIN_UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;

function idKindOf(type: number, category: string): IdKind | undefined {
  if ([INT2, INT4, INT8, OID, FLOAT4, FLOAT8].includes(type)) return 'a number';
  if ([DATE, TIMESTAMP, TIMESTAMPTZ].includes(type)) return 'a Date';
  return 'AB'.includes(category) || [BYTEA, JSON_TEXT, JSONB].includes(type) ? undefined : 'text';
}

// `indkey` counts from 0, lists included columns last, and has 0 for an expression.
const keysOf = (table: string) => sql`
  select array(select attname::text from pg_attribute where attrelid = indrelid and attnum = any(indkey[0:indnkeyatts - 1])) as names
  from pg_index where indrelid = ${table}::regclass and indisunique and indexprs is null and indpred is null`;

export const compile = compilerOf(new PostgresQueryCompiler());

export class PostgresSession implements ServerSession {
  readonly #client: pg.Client;
  #isConnected = false;

  constructor(connectionString: string, connectionTimeoutMillis: number) {
    const types = { getTypeParser: (type: number) => PARSERS.get(type) ?? stock(type) } as pg.CustomTypesConfig;
    this.#client = new pg.Client({ connectionString, connectionTimeoutMillis, keepAlive: true, types });
    // The next statement fails too.
    this.#client.on('error', () => {});
  }

  async open(): Promise<void> {
    await this.#client.connect();
    this.#isConnected = true;
    await this.run(sql`set datestyle = iso; set extra_float_digits = 3; set cursor_tuple_fraction = 1`);
  }

  async run(statement: Sql | Statement): Promise<Properties[]> {
    const { sql: text, parameters } = compile(statement);
    return (await this.#client.query<Properties>(text, [...parameters])).rows;
  }

  /** Gives the number of rows that the table has taken. */
  copy(statement: Sql, chunks: Iterable<Buffer>): Promise<number> {
    return new Promise((resolve, reject) => {
      this.#client.query(
        new CopyIn(compile(statement).sql, chunks, (error, result) =>
          error ? reject(error) : resolve(result.rowCount ?? 0),
        ),
      );
    });
  }

  async describe(select: Sql): Promise<ResultColumn[]> {
    const { fields } = await this.#client.query(compile(withoutRows(select)).sql);
    return fields.map(({ name, tableID, dataTypeID, dataTypeModifier }) => ({
      name,
      typeId: `${tableID} ${dataTypeID} ${dataTypeModifier}`,
      isInteger: [INT2, INT4, INT8].includes(dataTypeID),
      decode: TIMES.includes(dataTypeID) ? inRange : undefined,
    }));
  }

  async *stream(select: Sql, fetchSize: number, fault: CellFault): AsyncGenerator<Properties[]> {
    try {
      yield* this.#fetch(select, fetchSize);
    } catch (error) {
      if (!(error instanceof pg.DatabaseError) || error.code !== INVALID_BYTES) throw error;
      // A database in SQL_ASCII holds any bytes. The server names no row, but sends them unchecked in that encoding.
      await this.run(sql`rollback; set client_encoding = sql_ascii`);
      for await (const rows of this.#fetch(select, fetchSize)) {
        for (const row of rows) {
          const column = Object.keys(row).find((name) => typeof row[name] === 'string' && row[name].includes('\uFFFD'));
          if (column !== undefined) throw fault(row, column, 'has text that is not UTF-8');
        }
      }
      throw error;
    }
  }

  async *#fetch(select: Sql, fetchSize: number): AsyncGenerator<Properties[]> {
    await this.run(sql`begin read only; declare entries no scroll cursor for ${select}`);
    const fetch = () => this.run(sql`fetch ${sql.lit(fetchSize)} from entries`);
    for (let rows = await fetch(); rows.length > 0;) {
      // The server works on the next batch meanwhile.
      const next = fetch();
      next.catch(() => {});
      yield rows;
      rows = await next;
    }
    await this.run(sql`commit`);
  }

  async tableOf(path: TablePath): Promise<ServerTable> {
    const name = compile(sql.id(...path)).sql;
    const rows = (await this.run(columnsOf(name))) as unknown as ColumnInfo[];
    const columns = rows.map(({ typeId, category, ...column }) => ({
      ...column,
      idKind: idKindOf(typeId, category),
      exactly: idKindOf(typeId, category) === 'text' ? exactly : undefined,
      respells: (text: string) => (typeId === UUID ? !PLAIN_UUID.test(text) : typeId === BPCHAR || category !== 'S'),
      isNumeric: category === 'N',
      encode: encoderOf(typeId, category === 'A'),
    }));
    const keys = (await this.run(keysOf(name))).map(({ names }) => names as string[]);
    const [{ takesCopy, hasRules } = {}] = await this.run(traitsOf(name));
    // The driver spells an array only as a parameter.
    const takesBulk = takesCopy === true && rows.every(({ category }) => category !== 'A');
    // A rule may refuse RETURNING.
    return { columns, keys, takesBulk, mostBytes: MOST_BYTES, holds: hasRules ? undefined : holds };
  }

  async close(): Promise<void> {
    // With no statement under way this says goodbye, and a frozen server would never answer.
    // Any earlier, it would make the driver leave connect() unsettled for ever.
    if (this.#isConnected) this.#client.end().catch(() => {});
    this.#client.connection.stream.destroy();
  }
}

/** PostgreSQL's years go on after the last one of a Date. */
function inRange(time: unknown): unknown {
  if (Array.isArray(time)) time.forEach(inRange);
  else if (time instanceof Date && Number.isNaN(time.getTime())) throw new ValueError('is later than a Date can be');
  return time;
}

function encoderOf(type: number, isArray: boolean): (value: unknown) => unknown {
  if ([JSON_TEXT, JSONB].includes(type)) return toJson;
  if (![JSON_ARRAY, JSONB_ARRAY].includes(type)) return isArray ? elementsOf : scalarOf;
  return (value) =>
    Array.isArray(value) ? value.map((item) => (item == null ? null : toJson(item))) : parameterOf(value);
}

function elementsOf(value: unknown): unknown {
  return Array.isArray(value) ? value.map((item) => (item == null ? null : elementsOf(item))) : scalarOf(value);
}

/** PostgreSQL takes no sign before a year, and has no year 0. */
function scalarOf(value: unknown): unknown {
  const parameter = parameterOf(value);
  if (!(value instanceof Date)) return parameter;
  const year = value.getUTCFullYear();
  const rest = String(parameter).replace(/^[+-]?\d+/, '');
  return `${String(year > 0 ? year : 1 - year).padStart(4, '0')}${rest}${year > 0 ? '' : ' BC'}`;
}
