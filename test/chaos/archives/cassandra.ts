import { Client, types } from 'cassandra-driver';
import { startCassandra } from '../../support/servers/index.js';

const plain = (value) =>
  value instanceof types.Integer || value instanceof types.BigDecimal ? value.toNumber() : value;

export async function startCassandraArchive() {
  const server = await startCassandra({ crashSafe: true, settings: { range_request_timeout: '120s' } });
  const connect = () => new Client({ ...server.clientOptions, socketOptions: { readTimeout: 120_000 } });
  return Object.assign(server, {
    properties: { 'cassandra.hosts': `${server.host}:${server.port}` },
    connect,

    async *rowsOf(type) {
      const client = connect();
      try {
        for await (const row of await client.execute(`SELECT * FROM chaos."${type}"`)) {
          const cells = Object.entries(row).filter(([, value]) => value !== null);
          yield Object.fromEntries(cells.map(([name, value]) => [name, plain(value)]));
        }
      } finally {
        await client.shutdown();
      }
    },
  });
}
