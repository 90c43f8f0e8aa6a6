// The databases that the suite in databases.test.ts runs on. Each gives a fresh, empty one, and a bare driver on it.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { BSON, MongoClient } from 'mongodb';
import mysql from 'mysql2/promise';
import pg from 'pg';
import { MongoDataSource, SqlDataSource } from 'spaceunit';
import { sharedMongo } from '../support/servers/index.ts';
import { sharedMariadb } from '../support/servers/mariadb.ts';
import { sharedMysql } from '../support/servers/mysql.ts';
import { sharedPostgres } from '../support/servers/postgres.ts';
import { temporaryFolder } from '../support/spaces.ts';

const newName = () => `test_${randomUUID().replaceAll('-', '')}`;

/** Written out, so that what is stored does not depend on how a driver sends parameters. */
function literalOf(value) {
  if (value instanceof Date) return `'${value.toISOString().replace('T', ' ').slice(0, -1)}'`;
  if (value instanceof BSON.Decimal128 || typeof value === 'string') return `'${value.toString()}'`;
  return value?.constructor === Object ? `'${JSON.stringify(value)}'` : String(value ?? null);
}

function sqlDatabase(url, run, close, spellings = {}) {
  const spelled = (type) => spellings[type] ?? type;
  return {
    url,
    run,
    close,
    source: (mappings, options = {}) => new SqlDataSource({ url, mappings, ...options }),
    /** Picks this database's way to say something. */
    says: ({ sql }) => sql,
    /** The column `id` is the key. */
    async create(table, columns, rows = [], key = 'primary key') {
      const definitions = Object.entries(columns).map(
        ([name, type]) => `${name} ${spelled(type)} ${name === 'id' ? key : ''}`,
      );
      await run(`create table ${table} (${definitions.join(', ')})`);
      const values = rows.map(
        (row) =>
          `(${Object.keys(columns)
            .map((name) => literalOf(row[name]))
            .join(', ')})`,
      );
      if (rows.length > 0) await run(`insert into ${table} values ${values.join(', ')}`);
    },
    makeUnique: (table, column) => run(`create unique index one on ${table} (${column})`),
    rows: async (table) => (await run(`select * from ${table} order by id`)).map((row) => ({ ...row })),
  };
}

async function sqlite() {
  const file = join(temporaryFolder(), 'test.db');
  const db = new DatabaseSync(file);
  db.exec('pragma journal_mode = wal');
  const run = async (text) => (text.startsWith('select') ? db.prepare(text).all() : db.exec(text));
  return sqlDatabase(`sqlite:${file}`, run, async () => db.close(), { 'decimal(30,10)': 'text' });
}

export async function postgresOn(server) {
  const name = newName();
  const admin = new pg.Client(`${server.url}/postgres`);
  await admin.connect();
  await admin.query(`create database ${name}`).finally(() => admin.end());
  const pool = new pg.Pool({ connectionString: `${server.url}/${name}`, max: 1 }).on('error', () => {});
  return sqlDatabase(
    `${server.url}/${name}`,
    async (text) => (await pool.query(text)).rows,
    () => pool.end(),
  );
}

async function mysqlOn(server) {
  const name = newName();
  const connection = await mysql.createConnection(server.urlOf('mysql'));
  await connection.query(`create database ${name} character set utf8mb4`);
  await connection.query(`use ${name}`);
  const run = async (text) => (await connection.query(text))[0];
  return sqlDatabase(server.urlOf(name), run, () => connection.end(), { 'timestamp(3)': 'datetime(3)' });
}

async function mongoOn(server) {
  const url = `${server.uri}/${newName()}`;
  const client = new MongoClient(url);
  const db = client.db();
  return {
    url,
    db,
    close: () => client.close(),
    source: (mappings) => new MongoDataSource({ uri: url, mappings }),
    says: ({ mongo }) => JSON.stringify(mongo),
    async create(table, _columns, rows = [], key = 'primary key') {
      await db.createCollection(table);
      const documents = rows.map(({ id, ...rest }) => (key ? { _id: id, ...rest } : { id, ...rest }));
      if (rows.length > 0) await db.collection(table).insertMany(documents);
    },
    makeUnique: (table, column) => db.collection(table).createIndex({ [column]: 1 }, { unique: true }),
    async rows(table) {
      const documents = await db.collection(table).find().sort({ _id: 1 }).toArray();
      return documents.map(({ _id, ...rest }) => ({ id: _id, ...rest }));
    },
  };
}

export const DATABASES = {
  SQLite: { server: async () => undefined, open: sqlite },
  PostgreSQL: { server: sharedPostgres, open: postgresOn },
  MySQL: { server: sharedMysql, open: mysqlOn },
  MariaDB: { server: sharedMariadb, open: mysqlOn },
  MongoDB: { server: sharedMongo, open: mongoOn },
};
