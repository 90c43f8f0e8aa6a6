import { Readable } from 'node:stream';
import mysql from 'mysql2/promise';
import { startMysql } from '../../support/servers/mysql.js';
import { inBatches } from '../load.js';
import { lineOf } from './postgres.js';

export { handler } from './postgres.js';

export const count = 100_000;
/** A batch is one statement. LOAD DATA LOCAL is switched on for the driver's sake; the handler does not use it. */
export const settings = [
  { batch: 1000, concurrency: 4, statement: 'INSERT' },
  { batch: 5000, concurrency: 4, statement: 'INSERT' },
  { batch: 1000, concurrency: 4, statement: 'LOAD DATA' },
  { batch: 5000, concurrency: 4, statement: 'LOAD DATA' },
];

export async function start() {
  const server = await startMysql({ syncs: true });
  const connection = await mysql.createConnection(server.urlOf('mysql'));
  const first = async (text) => (await connection.query(text))[0][0];
  await connection.query('CREATE DATABASE bench');
  await connection.query('SET GLOBAL local_infile = 1');
  return {
    title: `MySQL ${(await first('SELECT version() AS version')).version}, a sync at each commit`,
    address: server.urlOf('bench'),
    async countAndClear() {
      const { total } = await first('SELECT count(*) AS total FROM bench.Tweet');
      await connection.query('DROP TABLE bench.Tweet');
      return total;
    },
    stop: () => connection.end().finally(() => server.stop()),
  };
}

export async function bare(uri, setting) {
  const pool = mysql.createPool({ uri });
  await pool.query(`CREATE TABLE Tweet (Id varchar(32) COLLATE utf8mb4_0900_bin PRIMARY KEY, Text text, FromUser text,
    Lang text, Retweets bigint, Processed boolean, Timestamp bigint)`);
  const insert = (tweets) =>
    pool.query('INSERT INTO Tweet VALUES ?', [
      tweets.map((t) => [t.Id, t.Text, t.FromUser, t.Lang, t.Retweets, t.Processed, t.Timestamp]),
    ]);
  const load = (tweets) =>
    pool.query({
      sql: "LOAD DATA LOCAL INFILE 'tweets' INTO TABLE Tweet",
      infileStreamFactory: () => Readable.from([Buffer.from(tweets.map(lineOf).join(''))]),
    });
  return (tweets) => inBatches(tweets, setting, setting.statement === 'INSERT' ? insert : load);
}
