// The servers that the SQL handler's suites run on. Each gives a new database, and the bare driver on it.
import { randomUUID } from 'node:crypto';
import mysql from 'mysql2/promise';
import pg from 'pg';
import { SqlArchiveOperationHandler, SqlDataSource } from 'spaceunit';
import { parseJson } from '#dist/common/exact-json.js';
import { sharedMariadb } from '../../support/servers/mariadb.ts';
import { sharedMysql, startMysql } from '../../support/servers/mysql.ts';
import { sharedPostgres, startPostgres } from '../../support/servers/postgres.ts';
import { narrowed, propertiesIn, quiet } from './support.ts';

const numberOf = (text) => (/^-?\d{1,30}$/.test(text) ? narrowed(BigInt(text)) : Number(text));

const PARSERS = { 20: numberOf, 1700: numberOf, 114: parseJson, 3802: parseJson };

function connectPostgres(url) {
  const types = { getTypeParser: (type) => PARSERS[type] ?? pg.types.getTypeParser(type) };
  const pool = new pg.Pool({ connectionString: url, max: 1, types }).on('error', () => {});
  const run = async (text) => (await pool.query(text)).rows;
  return {
    run,
    select: run,
    close: () => pool.end(),
    tables: "select tablename as name from pg_tables where schemaname = 'public'",
    columns: (table) => `select attname as name, format_type(atttypid, atttypmod) as type from pg_attribute
      where attrelid = to_regclass('"${table}"') and attnum > 0 and not attisdropped`,
  };
}

function connectMysql(uri) {
  const options = { supportBigNumbers: true, bigNumberStrings: true, jsonStrings: true, timezone: 'Z' };
  const pool = mysql.createPool({ uri, connectionLimit: 1, multipleStatements: true, ...options });
  const run = async (text) => (await pool.query(text))[0];
  const columns = (table) => `select column_name as name, column_type as type, column_comment as comment
    from information_schema.columns where table_schema = database() and table_name = '${table}'`;
  return {
    run,
    async select(text, table) {
      const [rows, fields] = await pool.query(text);
      const comments = new Map((await run(columns(table))).map(({ name, comment }) => [name, comment]));
      for (const { name, columnType, columnLength, extendedFormat } of fields) {
        const isText = [mysql.Types.VAR_STRING, mysql.Types.BLOB].includes(columnType);
        const holdsJson = isText && /^spaceunit (?!text|bytes)/.test(comments.get(name));
        let parse;
        if (columnType === mysql.Types.JSON || extendedFormat === 'json' || holdsJson) parse = parseJson;
        else if ([mysql.Types.LONGLONG, mysql.Types.NEWDECIMAL].includes(columnType)) parse = numberOf;
        else if (columnType === mysql.Types.TINY && columnLength === 1) parse = Boolean;
        for (const row of rows) if (parse && row[name] !== null) row[name] = parse(row[name]);
      }
      return rows;
    },
    close: () => pool.end(),
    tables: 'select table_name as name from information_schema.tables where table_schema = database()',
    columns,
  };
}

const MYSQL = { quote: '`', connect: connectMysql, urlOf: (server, name = 'mysql') => server.urlOf(name) };

export const SQL_SERVERS = {
  PostgreSQL: {
    quote: '"',
    connect: connectPostgres,
    urlOf: (server, name = 'postgres') => `${server.url}/${name}`,
    shared: sharedPostgres,
    start: startPostgres,
  },
  MySQL: { ...MYSQL, shared: sharedMysql, start: startMysql },
  MariaDB: { ...MYSQL, shared: sharedMariadb },
};

export async function newDatabase(kind, server) {
  const { quote, connect, urlOf } = SQL_SERVERS[kind];
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  const admin = connect(urlOf(server));
  await admin.run(`create database ${name}`).finally(admin.close);
  const url = urlOf(server, name);
  const { run, select, close, tables, columns } = connect(url);
  const id = (text) => quote + text.replaceAll(quote, quote + quote) + quote;
  return {
    name,
    url,
    run,
    close,
    id,
    handler: ({ mappings, ...options } = {}) =>
      new SqlArchiveOperationHandler({ dataSource: new SqlDataSource({ url, mappings }), logger: quiet, ...options }),
    read: async (table) =>
      (await select(`select * from ${id(table)}`, table)).map((row) =>
        propertiesIn(row, (value) => value, '_spaceunit_stamp'),
      ),
    tables: async () => (await run(tables)).map((row) => row.name).filter((table) => table !== '_spaceunit'),
    /** Each column with its type. */
    typesOf: async (table) => Object.fromEntries((await run(columns(table))).map((row) => [row.name, row.type])),
  };
}
