import { expect } from 'chai';
import fc from 'fast-check';
import { Binary, BsonValue, ChangeSet, Decimal, ObjectId, SpaceDocument, SQLQuery, Uuid } from 'spaceunit';
import { closeSpaces, describeEachStore, idsOf, item, openSpace, temporaryFolder } from '../support/spaces.ts';

const HEX = '650000000000000000000a01';
const VALUES = {
  oid: new ObjectId(HEX),
  uuid: new Uuid('3b241101-e2bb-4255-8caf-4136c566a962'),
  decimal: new Decimal('1.123456789012345678'),
  short: new Decimal('1.10'),
  huge: 2n ** 70n + 1n,
  date: new Date(1_700_000_000_000),
  bytes: Buffer.of(255, 0),
  md5: new Binary(Buffer.of(1, 2), 5),
};
const ALL = { ...VALUES, nested: [{ ...VALUES, ts: new BsonValue({ $timestamp: { t: 1, i: 2 } }) }] };

const d = (digits) => new Decimal(digits);
/** Ascending. The values of an inner list are equal. */
const NUMBERS = [
  [-Infinity, d('-Infinity')],
  [d('-1e400')],
  [d('-9007199254740993.5')],
  [-9007199254740993n],
  [d('-9007199254740991.7')],
  [d('-0.10000000000000000002')],
  [d('-0.10000000000000000001')],
  [-0.1, d('-0.100')],
  [d('-1e-400')],
  [0, d('0.00')],
  [d('1e-400')],
  [d('0.99999999999999999999')],
  [1, 1n, d('10e-1')],
  [d('1.00000000000000000001'), d('1.000000000000000000010')],
  [d('1.000000000000000000011')],
  [1_700_000_000_000],
  [d('1700000000000.00000001')],
  [d('9007199254740991.7')],
  [2 ** 53],
  [d('9007199254740992.5')],
  [9007199254740993n, d('9007199254740993.0')],
  [d('9007199254740993.25')],
  [d('1e400'), 10n ** 400n],
  [Infinity],
];

const classesIn = (object) => Object.values(object).map((value) => value.constructor);

describeEachStore('The types of Extended JSON', (open) => {
  it('come back as they were written', async () => {
    const { gigaSpace } = await open();
    await gigaSpace.write(item(1, ALL));
    const { id: _, ...properties } = (await gigaSpace.take('Item')).properties;
    expect(properties).to.eql(ALL);
    expect(classesIn(properties.nested[0])).to.eql(classesIn(ALL.nested[0]));
  });

  it('serve as ids', async () => {
    const { gigaSpace } = await open({ types: [{ typeName: 'Item', idProperty: 'id' }] });
    for (const n of [1, 2]) await gigaSpace.writeMultiple(Object.values(VALUES).map((id) => item(id, { n })));
    expect(await gigaSpace.count('Item')).to.equal(Object.keys(VALUES).length);
    expect(await gigaSpace.readById('Item', HEX)).to.eql(item(VALUES.oid, { n: 2 }));
    for (const id of Object.values(VALUES)) {
      expect(await gigaSpace.readMultiple(new SQLQuery('Item', 'id = ?', id))).to.eql([item(id, { n: 2 })]);
      expect(await gigaSpace.takeById('Item', id)).to.eql(item(id, { n: 2 }));
    }
  });

  for (const indexes of [[], [{ paths: ['v'] }]]) {
    const types = [{ typeName: 'Item', idProperty: 'id', indexes }];
    const how = indexes.length > 0 ? 'with an index' : 'without an index';

    it(`are found as themselves, and an ObjectId as its text, ${how}`, async () => {
      const { gigaSpace } = await open({ types });
      const find = async (...query) => idsOf(await gigaSpace.readMultiple(new SQLQuery('Item', ...query)));
      await gigaSpace.writeMultiple(['oid', 'uuid', 'decimal', 'md5'].map((id) => item(id, { v: VALUES[id] })));
      for (const id of ['oid', 'uuid', 'decimal', 'md5']) {
        expect(await find('v = ?', VALUES[id])).to.eql([id]);
        expect(idsOf(await gigaSpace.readMultiple(new SpaceDocument('Item', { v: VALUES[id] })))).to.eql([id]);
      }
      for (const where of [`v = '${HEX}'`, `v IN ('${HEX}', 'x')`, "v LIKE '6500%'"]) {
        expect(await find(where), where).to.eql(['oid']);
      }
      expect([await find('v = 1.123456789012345678'), await find('v = 1.123456789012345679')]).to.eql([
        ['decimal'],
        [],
      ]);
    });

    it(`compare exactly among numbers, ${how}`, async () => {
      const { gigaSpace } = await open({ types });
      const rows = NUMBERS.flatMap((equal, rank) => equal.map((v) => ({ v, rank })));
      const [shuffled] = fc.sample(fc.shuffledSubarray(rows, { minLength: rows.length }), { seed: 3, numRuns: 1 });
      await gigaSpace.writeMultiple(shuffled.map((row, id) => item(id, row)));
      const ranksOf = async (where, ...parameters) =>
        (await gigaSpace.readMultiple(new SQLQuery('Item', `${where} ORDER BY v`, ...parameters))).map(
          ({ properties }) => properties.rank,
        );
      const ranks = rows.map(({ rank }) => rank);
      for (const { v, rank } of rows) {
        const expected = (test) => ranks.filter(test);
        expect(await ranksOf('v = ?', v), `= ${String(v)}`).to.eql(expected((other) => other === rank));
        expect(await ranksOf('v > ?', v), `> ${String(v)}`).to.eql(expected((other) => other > rank));
        expect(await ranksOf('v <= ?', v), `<= ${String(v)}`).to.eql(expected((other) => other <= rank));
      }
    });
  }

  it('add up exactly where one is a Decimal', async () => {
    const { gigaSpace } = await open();
    await gigaSpace.writeMultiple([d('0.10'), d('912345678901234.57'), 2].map((v, id) => item(id, { v })));
    await gigaSpace.change(new SQLQuery('Item', 'id = 0'), new ChangeSet().increment('v', 0.2));
    expect(await gigaSpace.aggregate('Item', { sum: { sum: 'v' }, least: { min: 'v' } })).to.eql({
      sum: d('912345678901236.87'),
      least: d('0.30'),
    });
  });
});

describe('The types of Extended JSON, in a data directory', () => {
  afterEach(closeSpaces);

  it('are there after a restart, under their ids', async () => {
    const dataDir = temporaryFolder();
    const first = await openSpace({ dataDir });
    await first.gigaSpace.write(item(VALUES.oid, ALL));
    await first.space.destroy();
    const { properties } = await (await openSpace({ dataDir })).gigaSpace.readById('Item', VALUES.oid);
    expect(properties).to.eql({ id: VALUES.oid, ...ALL });
    expect(classesIn(properties.nested[0])).to.eql(classesIn(ALL.nested[0]));
  });
});
