import { types } from 'cassandra-driver';
import { narrowed, propertiesIn } from './support.ts';

export interface CassandraTarget {
  keyspace: string;
  /** A new handler on the keyspace. */
  handler(options?: object): { archive; destroy };
  /** The plain driver, in the keyspace. */
  client(): { execute };
  /** The address of each node. */
  nodes(): string[];
}

export function plain(value) {
  if (![types.BigDecimal, types.Integer, types.Long].some((type) => value instanceof type)) return value;
  return String(value).includes('.') ? Number(String(value)) : narrowed(BigInt(String(value)));
}

export async function readFrom(client, keyspace: string, table: string): Promise<object[]> {
  const { rows } = await client.execute(`SELECT * FROM ${keyspace}."${table}"`);
  return rows.map((row) => propertiesIn(row, plain));
}

export async function columnsOf(client, keyspace: string, table: string): Promise<string[]> {
  const query = 'SELECT column_name, type FROM system_schema.columns WHERE keyspace_name = ? AND table_name = ?';
  return (await client.execute(query, [keyspace, table])).rows.map((row) => `${row.column_name} ${row.type}`);
}

/** A row of `readFrom`, with the value of each kind column under the name of its property. */
export function withoutKinds(row: object): object {
  const kind = /^_spaceunit_(decimal|double|boolean|timestamp|blob|text)_/;
  return Object.fromEntries(Object.entries(row).map(([name, value]) => [name.replace(kind, ''), value]));
}
