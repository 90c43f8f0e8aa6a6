import pg from 'pg';
import { startPostgres } from '../../support/servers/postgres.js';

const types = { getTypeParser: (type) => (type === pg.types.builtins.INT8 ? Number : pg.types.getTypeParser(type)) };

export async function startPostgresArchive() {
  const server = await startPostgres();
  const connectionString = `${server.url}/postgres`;
  async function query(text) {
    const client = new pg.Client({ connectionString, types });
    await client.connect();
    return (await client.query(text).finally(() => client.end())).rows;
  }
  return Object.assign(server, {
    properties: { 'postgres.url': connectionString },

    async *rowsOf(type) {
      for (const { _spaceunit_stamp, ...row } of await query(`SELECT * FROM "${type}"`)) {
        yield Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null));
      }
    },
  });
}
