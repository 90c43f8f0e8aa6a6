import { MongoClient } from 'mongodb';
import { startMongo } from '../../support/servers/index.js';

export async function startMongoArchive() {
  const server = await startMongo();
  return Object.assign(server, {
    properties: { 'mongo.uri': server.uri },

    /** A data source needs its collections to exist. */
    async createCollections(...names) {
      const client = new MongoClient(server.uri);
      await Promise.all(names.map((name) => client.db('chaos').createCollection(name))).finally(() => client.close());
    },

    /** In natural order, which is the order in which the ids first arrived. */
    async *rowsOf(type) {
      const client = new MongoClient(server.uri);
      try {
        const options = { projection: { _id: 0, _spaceunit_stamp: 0 }, hint: { $natural: 1 } };
        yield* client.db('chaos').collection(type).find({}, options);
      } finally {
        await client.close();
      }
    },
  });
}
