import { types } from 'cassandra-driver';
import { OWN_TABLE, quote, SAMPLE_ROWS } from '../shared/archive-layout.js';
import { formatOf } from './definition.js';
import { isStaleSchema } from './faults.js';
import { longOf } from './numbers.js';
import type { CassandraSession } from './session.js';

export async function highestStampIn({ client, reading }: CassandraSession, keyspace: string): Promise<number> {
  const options = { ...reading, fetchSize: 500 };
  const highest = async (query: string): Promise<number> => {
    let most = 0;
    for await (const row of await client.execute(query, [], options)) {
      for (const stamp of row.values()) most = Math.max(most, Number(stamp ?? 0));
    }
    return most;
  };
  const schemaOf = async (query: string): Promise<types.Row[]> =>
    (await client.execute(query, [keyspace], { prepare: true, consistency: types.consistencies.one })).rows;

  const tables = await schemaOf('SELECT table_name, comment FROM system_schema.tables WHERE keyspace_name = ?');
  if (tables.some(({ table_name }) => table_name === OWN_TABLE)) {
    return highest(`SELECT value FROM ${quote(keyspace)}.${quote(OWN_TABLE)} WHERE name = 'stamp'`);
  }
  let most = 0;
  for (const { table_name, comment } of tables) {
    if (formatOf({ comment: comment as string }) === undefined) continue;
    const name = table_name as string;
    const columns = await schemaOf(
      `SELECT column_name, kind, type FROM system_schema.columns WHERE keyspace_name = ? AND table_name = '${name}'`,
    );
    // Only a column outside the key that is one cell has a write time.
    const times = columns
      .filter(
        ({ kind, type }) => kind === 'regular' && /^(decimal|double|boolean|timestamp|blob|text)$/.test(type as string),
      )
      .map(({ column_name }) => `WRITETIME(${quote(column_name as string)})`);
    if (times.length === 0) continue;
    most = Math.max(
      most,
      await highest(`SELECT ${times.join()} FROM ${quote(keyspace)}.${quote(name)} LIMIT ${SAMPLE_ROWS}`),
    );
  }
  return most;
}

/** The stamp is also the write's timestamp, so the greatest stays whatever the order of arrival. */
export async function recordStampIn(
  { client, schema }: CassandraSession,
  keyspace: string,
  stamp: number,
): Promise<void> {
  const insert = `INSERT INTO ${quote(keyspace)}.${quote(OWN_TABLE)} (name, value) VALUES ('stamp', ?) USING TIMESTAMP ?`;
  const record = (): Promise<unknown> => client.execute(insert, [longOf(stamp), longOf(stamp)], { prepare: true });
  try {
    await record();
  } catch (error) {
    if (!isStaleSchema(error)) throw error;
    await schema.createOwnTable();
    await record();
  }
}
