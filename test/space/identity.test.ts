import { expect } from 'chai';
import fc from 'fast-check';
import { ChangeSet, InvalidEntryError, SpaceClass, SpaceDocument, SpaceId, SpaceUnitError, SQLQuery } from 'spaceunit';
import {
  describeEachStore,
  expectRejection,
  item,
  openSpace,
  temporaryFolder,
  closeSpaces,
} from '../support/spaces.js';

const reading = (source, id, rest = {}) => new SpaceDocument('Reading', { source, id, ...rest });
const COMPOUND = { types: [{ typeName: 'Reading', idProperty: 'source, id' }] };

describeEachStore('Ids', (open) => {
  it('follow from each entry alone where none is declared, in any order', async () => {
    const { gigaSpace } = await open();
    const rows = [
      { _id: 'a', id: 1 },
      { _id: 'b', id: 1 },
      { id: 2, Id: 9 },
      { Id: 3 },
      { ID: 4, id: null },
      { n: 1 },
      { n: 1 },
    ];
    const orders = fc.sample(fc.shuffledSubarray(rows, { minLength: rows.length }), { seed: 4, numRuns: 10 });
    for (const [run, order] of orders.entries()) {
      const typeName = `Row${run}`;
      const results = await gigaSpace.writeMultiple(order.map((row) => new SpaceDocument(typeName, row)));
      const ids = rows.slice(0, 5).map((row) => results[order.indexOf(row)].id);
      expect(ids).to.deep.equal(['a', 'b', 2, 3, 4]);
      expect(await gigaSpace.count(typeName)).to.equal(7);
      expect(await gigaSpace.count(new SQLQuery(typeName, 'id = 1'))).to.equal(2);
      expect(await gigaSpace.count(new SQLQuery(typeName, 'Id = 9'))).to.equal(1);
    }
  });

  it('are not decided by a write that was refused', async () => {
    const { gigaSpace } = await open();
    await expectRejection(gigaSpace.write(item(1), { mode: 'update-only' }), SpaceUnitError);
    await expectRejection(gigaSpace.write(item(1, { run() {} })), InvalidEntryError);
    await gigaSpace.registerType({ typeName: 'Item', idProperty: 'sku' });
    expect(await gigaSpace.write(item(1, { sku: 'x' }))).to.include({ id: 'x' });
  });

  it('can be declared later only as the stored entries have them', async () => {
    const { gigaSpace } = await open();
    await gigaSpace.write(item(1, { sku: 'x' }));
    await expectRejection(
      gigaSpace.registerType({ typeName: 'Item', idProperty: 'sku' }),
      SpaceUnitError,
      /"id".*"sku"/,
    );
    await gigaSpace.registerType({ typeName: 'Item', idProperty: 'id' });
    await expectRejection(gigaSpace.write(item(undefined)), InvalidEntryError, /has no value/);
  });

  it('may be compound, and are equal only if all their parts are', async () => {
    const { gigaSpace } = await open(COMPOUND);
    const ids = [
      ['a', 1],
      ['b', 1],
      ['a', '1'],
      ['a,1', ''],
      ['a', 2n ** 60n],
      ['a', 2n ** 60n + 1n],
      ['\0\x03"', 1.5],
    ];
    const results = await gigaSpace.writeMultiple(ids.map(([source, id], n) => reading(source, id, { n })));
    expect(results.map(({ id }) => id)).to.deep.equal(ids);
    expect(await gigaSpace.write(reading('a', 1n, { n: 'again' }))).to.include({ version: 2 });
    const found = await gigaSpace.readByIds('Reading', [...ids, ['c', 1]]);
    expect(found.map((entry) => entry?.properties.n)).to.deep.equal(['again', 1, 2, 3, 4, 5, 6, undefined]);
    expect((await gigaSpace.takeById('Reading', { id: 1, source: 'b' })).properties.n).to.equal(1);
    expect(await gigaSpace.count(new SQLQuery('Reading', "source = 'a'"))).to.equal(4);
  });

  it('need every part if they are compound, and keep it', async () => {
    const { gigaSpace } = await open(COMPOUND);
    await expectRejection(gigaSpace.write(reading(null, 1)), InvalidEntryError, /"source" of a Reading has no value/);
    await expectRejection(gigaSpace.readById('Reading', 1), InvalidEntryError, /is \[source, id\], not 1/);
    await gigaSpace.write(reading('a', 1));
    await expectRejection(
      gigaSpace.change('Reading', new ChangeSet().set('source', 'b')),
      InvalidEntryError,
      /cannot be changed/,
    );
    const generated = { typeName: 'Other', idProperty: ['a', 'b'], autoGenerateId: true };
    await expectRejection(gigaSpace.registerType(generated), SpaceUnitError, /compound id/);
  });

  it('are compound for a class with several @SpaceId fields', async () => {
    @SpaceClass
    class Seat {
      @SpaceId row = 'A';
      @SpaceId number = 7;
    }
    const { gigaSpace } = await open();
    expect((await gigaSpace.write(new Seat())).id).to.deep.equal(['A', 7]);
    expect(await gigaSpace.readById(Seat, ['A', 7])).to.be.instanceOf(Seat);
  });
});

describe('Ids in a data directory', () => {
  afterEach(closeSpaces);

  it('are the same after a restart, also before their type is declared again', async () => {
    const dataDir = temporaryFolder();
    const before = await openSpace({ dataDir, ...COMPOUND });
    await before.gigaSpace.writeMultiple([item(undefined), item(1, { _id: 'a' }), item(1), reading('a', 1)]);
    await before.space.destroy();

    const { gigaSpace } = await openSpace({ dataDir });
    const results = await gigaSpace.writeMultiple([item(1), item(2, { _id: 'a' }), item(undefined), reading('a', 1)]);
    expect(results.map(({ version }) => version)).to.deep.equal([2, 2, 1, 2]);
  });
});
