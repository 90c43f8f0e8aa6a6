import pg from 'pg';
import { toJson } from '../shared/json.js';
import { parseJson } from '../../common/exact-json.js';
import type { Properties } from '../../query/syntax.js';
import { integerOf } from '../shared/values.js';
import type { ResultColumn, SqlSession, SqlTable } from '../sql/dialect.js';
import { compilerOf, PostgresQueryCompiler, sql, type Sql, type Statement } from '../sql/kysely.js';
import { withoutRows } from '../sql/select.js';
import { parameterOf } from '../sql/values.js';

const { INT2, INT4, INT8, DATE, TIMESTAMP, TIMESTAMPTZ, INTERVAL, JSON: JSON_TEXT, JSONB } = pg.types.builtins;
const [TEXT_ARRAY, INT8_ARRAY, NUMERIC_ARRAY, DATE_ARRAY, TIMESTAMP_ARRAY] = [1009, 1016, 1231, 1182, 1115];
const [POINT, CIRCLE] = [600, 718];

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
  [NUMERIC_ARRAY, each(String)],
  ...[INTERVAL, POINT, CIRCLE].map((type): [number, Parser] => [type, String]),
]);

const columnsOf = (table: string) => sql`
  select attname as name, attgenerated <> '' as "isGenerated", atttypid as type,
    (select typcategory = 'A' from pg_type where oid = atttypid) as "isArray"
  from pg_attribute where attrelid = ${table}::regclass and attnum > 0 and not attisdropped`;

// `indkey` counts from 0, lists included columns last, and has 0 for an expression.
const keysOf = (table: string) => sql`
  select array(select attname::text from pg_attribute where attrelid = indrelid and attnum = any(indkey[0:indnkeyatts - 1])) as names
  from pg_index where indrelid = ${table}::regclass and indisunique and indexprs is null and indpred is null`;

export const compile = compilerOf(new PostgresQueryCompiler());

export class PostgresSession implements SqlSession {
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
    await this.run(sql`set datestyle = iso; set cursor_tuple_fraction = 1`);
  }

  async run(statement: Sql | Statement): Promise<Properties[]> {
    const { sql: text, parameters } = compile(statement);
    return (await this.#client.query<Properties>(text, [...parameters])).rows;
  }

  async describe(select: Sql): Promise<ResultColumn[]> {
    const { fields } = await this.#client.query(compile(withoutRows(select)).sql);
    return fields.map(({ name, dataTypeID }) => ({ name, isInteger: [INT2, INT4, INT8].includes(dataTypeID) }));
  }

  async *stream(select: Sql, fetchSize: number): AsyncGenerator<Properties[]> {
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

  async tableOf(table: Sql): Promise<SqlTable> {
    const name = compile(table).sql;
    const rows = (await this.run(columnsOf(name))) as {
      name: string;
      isGenerated: boolean;
      type: number;
      isArray: boolean;
    }[];
    const columns = rows.map(({ type, isArray, ...column }) => ({
      ...column,
      isFinerThanDate: [TIMESTAMP, TIMESTAMPTZ].includes(type),
      encode: [JSON_TEXT, JSONB].includes(type) ? toJson : isArray ? elementsOf : parameterOf,
    }));
    return { columns, keys: (await this.run(keysOf(name))).map(({ names }) => names as string[]) };
  }

  async close(): Promise<void> {
    // With no statement under way this says goodbye, and a frozen server would never answer.
    // Any earlier, it would make the driver leave connect() unsettled for ever.
    if (this.#isConnected) this.#client.end().catch(() => {});
    this.#client.connection.stream.destroy();
  }
}

function elementsOf(value: unknown): unknown {
  return Array.isArray(value) ? value.map((item) => (item == null ? null : elementsOf(item))) : parameterOf(value);
}
