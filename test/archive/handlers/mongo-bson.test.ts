import { expect } from 'chai';
import fc from 'fast-check';
import { MongoClient } from 'mongodb';
import { MongoArchiveOperationHandler } from 'spaceunit';
import { serverOrSkip, sharedMongo } from '../../support/servers/index.ts';
import { archive, nested, uniqueName, version } from './support.ts';

describe('The BSON that the MongoDB handler writes itself', function () {
  this.timeout(60_000);

  it("is the driver's, byte for byte, and the same entries are refused", async function () {
    const { uri } = await serverOrSkip(this, sharedMongo);
    const client = new MongoClient(uri);
    const name = fc.oneof(
      { weight: 20, arbitrary: fc.string({ maxLength: 4 }) },
      fc.constantFrom('é', 'a\0', '7', '_id', '_bsontype', '__proto__', 'toBSON', '_spaceunit_stamp'),
    );
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.string({ unit: fc.constantFrom('a', 'é', '😀', '\0'), maxLength: 30, size: 'max' }),
        fc.string({ maxLength: 30, size: 'max' }),
        fc.double(),
        fc.date(),
        fc.constantFrom(null, undefined, true, false, 0, -0, 2 ** 31, 2 ** 31 - 1, -(2 ** 31), -(2 ** 31) - 1),
        fc.constantFrom('\ud800', 1n, Buffer.of(1), nested(31), nested(32), 'x'.repeat(9000), '☕'.repeat(30_000)),
        fc.array(tie('value'), { maxLength: 3 }),
        fc.dictionary(name, tie('value'), { maxKeys: 3 }),
      ),
    }));
    const entries = fc
      .sample(fc.dictionary(name, value, { maxKeys: 4 }), { seed: 1, numRuns: 600 })
      .map((fields, Id) => version('Row', { Id, ...fields }))
      .filter(({ properties }) => Object.keys(properties)[0] === 'Id');

    /** With a client that it is given, the handler leaves all encoding to the driver. */
    async function outcomeWith(connection) {
      const db = uniqueName('bson');
      const handler = new MongoArchiveOperationHandler({ ...connection, db });
      const error = await archive(handler, ...entries).catch((reason) => reason);
      await handler.destroy();
      const found = client.db(db).collection('Row').find({}, { raw: true, sort: '_id' });
      const documents = await found.map((bytes) => Buffer.from(bytes).toString('base64')).toArray();
      return { documents, refusals: error.rejections.map((one) => one.error.message) };
    }

    try {
      const own = await outcomeWith({ uri });
      expect(own.documents.length).to.be.above(300);
      expect(own).to.eql(await outcomeWith({ config: client }));
    } finally {
      await client.close();
    }
  });
});
