import pg from 'pg';
import { SqlArchiveOperationHandler, SqlDataSource } from 'spaceunit';
import { startPostgres } from '../../support/servers/postgres.js';
import { inBatches } from '../load.js';

export const count = 200_000;
/** A batch is one COPY. */
export const settings = [
  { batch: 1000, concurrency: 1 },
  { batch: 1000, concurrency: 4 },
  { batch: 5000, concurrency: 2 },
  { batch: 5000, concurrency: 4 },
];

export async function start() {
  const server = await startPostgres({ syncs: true });
  const address = `${server.url}/postgres`;
  const pool = new pg.Pool({ connectionString: address });
  const first = async (text) => (await pool.query(text)).rows[0];
  return {
    title: `PostgreSQL ${(await first('SHOW server_version')).server_version}, COPY, synchronous commits`,
    address,
    async countAndClear() {
      const { count } = await first('SELECT count(*) FROM "Tweet"');
      await pool.query('DROP TABLE "Tweet"');
      await pool.query('CHECKPOINT');
      return Number(count);
    },
    stop: () => pool.end().finally(() => server.stop()),
  };
}

const ESCAPES = { '\\': '\\\\', '\t': '\\t', '\n': '\\n', '\r': '\\r' };
const escaped = (text) => (/[\\\t\n\r]/.test(text) ? text.replace(/[\\\t\n\r]/g, (one) => ESCAPES[one]) : text);

/** A line of the text that COPY and LOAD DATA take. */
export const lineOf = (t) =>
  `${escaped(t.Id)}\t${escaped(t.Text)}\t${escaped(t.FromUser)}\t${escaped(t.Lang)}\t${t.Retweets}\t${+t.Processed}\t${t.Timestamp}\n`;

export async function bare(connectionString, setting) {
  const pool = new pg.Pool({ connectionString });
  await pool.query(`CREATE TABLE "Tweet" ("Id" text PRIMARY KEY, "Text" text, "FromUser" text, "Lang" text,
    "Retweets" bigint, "Processed" boolean, "Timestamp" bigint)`);
  async function copy(tweets) {
    const client = await pool.connect();
    await new Promise((resolve, reject) => {
      const query = new pg.Query('COPY "Tweet" FROM STDIN', (error) => (error ? reject(error) : resolve(undefined)));
      query.handleCopyInResponse = (connection) => {
        for (let from = 0; from < tweets.length; from += 250) {
          connection.sendCopyFromChunk(
            Buffer.from(
              tweets
                .slice(from, from + 250)
                .map(lineOf)
                .join(''),
            ),
          );
        }
        connection.endCopyFrom();
      };
      client.query(query);
    }).finally(() => client.release());
  }
  return (tweets) => inBatches(tweets, setting, copy);
}

export const handler = (url) => new SqlArchiveOperationHandler({ dataSource: new SqlDataSource({ url }) });
