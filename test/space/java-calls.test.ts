import { expect } from 'chai';
import {
  ChangeModifiers,
  ChangeSet,
  ClearModifiers,
  CountModifiers,
  EntryAlreadyInSpaceError,
  EntryNotInSpaceError,
  IdQuery,
  IdsQuery,
  Lease,
  QueryError,
  ReadModifiers,
  SpaceDocument,
  SpaceUnitError,
  SQLQuery,
  TakeModifiers,
  WriteModifiers,
} from 'spaceunit';
import { closeSpaces, describeEachEngine, expectRejection, idsOf, item, openSpace } from '../support/spaces.js';

const items = (...ids) => ids.map((id) => item(id));
const refused = (promise, message) => expectRejection(promise, SpaceUnitError, message);

describe("Java's positional arguments", () => {
  afterEach(closeSpaces);

  it('give a count to readMultiple and takeMultiple, and none to an iterator', async () => {
    const { gigaSpace } = await openSpace();
    await gigaSpace.writeMultiple(items(1, 2, 3, 4));

    const iterated = [];
    for await (const entry of gigaSpace.iterator('Item', 2)) iterated.push(entry);
    expect(iterated).to.have.length(4);
    expect(await gigaSpace.readMultiple('Item', 3)).to.have.length(3);
    expect(await gigaSpace.takeMultiple('Item', 0)).to.eql([]);
    expect(await gigaSpace.takeMultiple('Item', 1, TakeModifiers.NONE)).to.have.length(1);
    expect(await gigaSpace.count('Item')).to.equal(3);
  });

  it('give a lease and a mode to a write', async () => {
    const { gigaSpace } = await openSpace({ gigaSpace: { defaultWriteLease: 5000 } });
    const start = Date.now();

    expect((await gigaSpace.write(item(1, { a: 1 }), 60_000)).expiresAt).to.be.at.least(start + 60_000);
    expect((await gigaSpace.writeMultiple([item(2)], Lease.FOREVER))[0].expiresAt).to.equal(undefined);
    expect((await gigaSpace.write(item(3), Number.MAX_SAFE_INTEGER)).expiresAt).to.equal(undefined);
    await expectRejection(gigaSpace.write(item(1), WriteModifiers.WRITE_ONLY), EntryAlreadyInSpaceError);
    await expectRejection(gigaSpace.write(item(9), 1000, 0, WriteModifiers.UPDATE_ONLY), EntryNotInSpaceError);
    const partial = WriteModifiers.PARTIAL_UPDATE.add(WriteModifiers.RETURN_PREV_ON_UPDATE);
    const { previous } = await gigaSpace.write(item(1, { b: 2 }), partial);
    expect(previous.properties).to.eql({ id: 1, a: 1 });
    expect((await gigaSpace.readById('Item', 1)).properties).to.eql({ id: 1, a: 1, b: 2 });
  });

  it('give a timeout to a read and a take, after the routing value of one by id', async () => {
    const { gigaSpace } = await openSpace();
    const waiting = [
      gigaSpace.read(item(1), 30_000),
      gigaSpace.take(item(2), 30_000),
      gigaSpace.readById('Item', 1, null, 30_000),
      gigaSpace.takeById(new IdQuery('Item', 3), 30_000),
    ];
    expect(await gigaSpace.readById('Item', 1, 30_000)).to.equal(undefined);
    await gigaSpace.writeMultiple(items(1, 2, 3));
    expect(idsOf(await Promise.all(waiting))).to.eql([1, 2, 1, 3]);
  });

  it('give an isolation to a read and a count', async () => {
    const { gigaSpace, manager } = await openSpace();
    const transaction = manager.begin();
    await transaction.run(() => gigaSpace.write(item(1)));

    expect(await gigaSpace.read('Item', 0, ReadModifiers.READ_COMMITTED)).to.equal(undefined);
    expect(await gigaSpace.readMultiple('Item', 5, ReadModifiers.DIRTY_READ)).to.have.length(1);
    expect(await gigaSpace.count('Item', CountModifiers.DIRTY_READ)).to.equal(1);
    await transaction.rollback();
  });

  it('are refused, and change nothing, where they have no place or no meaning', async () => {
    const { gigaSpace } = await openSpace();
    await gigaSpace.write(item(1));
    const [both, edit] = [WriteModifiers.WRITE_ONLY.add(WriteModifiers.UPDATE_ONLY), new ChangeSet().set('a', 1)];

    await refused(gigaSpace.write(item(2), 1000, 0, 4096), /no place for 4096/);
    await refused(gigaSpace.writeMultiple(items(2, 3), [1000, 2000]), /^lease must be a number/);
    await refused(gigaSpace.write(item(2), both), /WRITE_ONLY and UPDATE_ONLY: they exclude each other/);
    await refused(gigaSpace.takeMultiple('Item', 5, 1000), /\(max, TakeModifiers\)/);
    await refused(gigaSpace.takeMultiple('Item', { max: 5 }, 1000), /no place for 1000/);
    await refused(gigaSpace.takeMultiple('Item', null), /^max must be/);
    await refused(gigaSpace.take('Item', 0, ReadModifiers.FIFO), /must be TakeModifiers, not ReadModifiers.FIFO/);
    await refused(gigaSpace.take('Item', 0, TakeModifiers.EVICT_ONLY), /evicts nothing/);
    await refused(gigaSpace.clear('Item', ClearModifiers.EVICT_ONLY), /evicts nothing/);
    await refused(gigaSpace.clear('Item', 1), /no place for 1/);
    await refused(gigaSpace.change('Item', edit, ChangeModifiers.RETURN_DETAILED_RESULTS), /number of entries/);
    expect(() => WriteModifiers.WRITE_ONLY | WriteModifiers.ONE_WAY).to.throw(/Combine them with add/);
    expect((await gigaSpace.readMultiple('Item')).map(({ properties }) => properties)).to.eql([{ id: 1 }]);
  });
});

describe('Default modifiers', () => {
  afterEach(closeSpaces);

  it("hold until a call's modifiers replace them, or one of its options overrides them", async () => {
    const { gigaSpace } = await openSpace({ gigaSpace: { defaultWriteModifiers: WriteModifiers.WRITE_ONLY } });
    await gigaSpace.write(item(1));

    await expectRejection(gigaSpace.write(item(1)), EntryAlreadyInSpaceError);
    await expectRejection(gigaSpace.write(item(1), { lease: 1000, mode: undefined }), EntryAlreadyInSpaceError);
    expect((await gigaSpace.write(item(1), WriteModifiers.NONE)).version).to.equal(2);
    expect((await gigaSpace.write(item(1), { mode: 'update-only' })).version).to.equal(3);
    expect(gigaSpace.getDefaultWriteModifiers().getCode()).to.equal(WriteModifiers.WRITE_ONLY.getCode());
  });

  it('ask for no order of a call by id', async () => {
    const { gigaSpace } = await openSpace({ gigaSpace: { defaultTakeModifiers: 'FIFO' } });
    await gigaSpace.write(item(1));

    await expectRejection(gigaSpace.take('Item'), QueryError, /keeps no FIFO order/);
    expect(idsOf([await gigaSpace.takeById('Item', 1)])).to.eql([1]);
  });
});

describeEachEngine('A query by ids', (open) => {
  for (const [how, types] of Object.entries({ declared: [{ typeName: 'Item', idProperty: 'id' }], usual: [] })) {
    it(`serves calls by id and by template, for a ${how} id`, async () => {
      const { gigaSpace } = await open({ types });
      await gigaSpace.writeMultiple([1, 2, 3, '1'].map((id) => item(id, { n: 5 })));

      expect(await gigaSpace.change(new IdQuery('Item', 1), new ChangeSet().decrement('n', 2))).to.equal(1);
      expect((await gigaSpace.readById(new IdQuery('Item', 1).setProjections('n'))).properties).to.eql({ n: 3 });
      expect((await gigaSpace.read(new IdQuery('Item', '1'))).properties).to.eql({ id: '1', n: 5 });
      expect(await gigaSpace.count(new IdsQuery('Item', [1, 3, 9]))).to.equal(2);
      expect(await gigaSpace.clear(new IdsQuery('Item', []))).to.equal(0);
      const taken = await gigaSpace.takeByIds(new IdsQuery('Item', [3, 9, 2]));
      expect(taken.map((entry) => entry?.getProperty('id'))).to.eql([3, undefined, 2]);
      expect(await gigaSpace.count('Item')).to.equal(2);
      await refused(gigaSpace.readById(new IdsQuery('Item', [1, 2])), /must be an IdQuery/);
    });
  }

  it('takes compound ids', async () => {
    const { gigaSpace } = await open({ types: [{ typeName: 'Item', idProperty: ['order', 'id'] }] });
    await gigaSpace.writeMultiple([item(1, { order: 'a' }), item(1, { order: 'b' }), item(2, { order: 'b' })]);

    expect(await gigaSpace.clear(new IdsQuery('Item', [['a', 1], { order: 'b', id: 2 }]))).to.equal(2);
    expect((await gigaSpace.read('Item')).properties).to.eql({ id: 1, order: 'b' });
  });

  it('has an upsert create the entry with its id', async () => {
    const { gigaSpace } = await open({ types: [{ typeName: 'Item', idProperty: ['order', 'id'] }] });
    await gigaSpace.change(new IdQuery('Item', ['a', 1]), new ChangeSet().increment('n'), { upsert: true });
    expect((await gigaSpace.read('Item')).properties).to.eql({ order: 'a', id: 1, n: 1 });
  });

  it('has a change give a new lease', async () => {
    const { gigaSpace } = await open();
    await gigaSpace.write(item(1));
    await gigaSpace.change(new IdQuery('Item', 1), new ChangeSet().lease(60_000));
    expect((await gigaSpace.write(item(1), 0)).expiresAt).to.be.a('number');
  });
});

describe("Java's other calls", () => {
  afterEach(closeSpaces);

  it('wait, if they end in IfExists, only for an entry that a transaction holds', async () => {
    const { gigaSpace, manager } = await openSpace();
    expect(await gigaSpace.readIfExists('Item', Infinity)).to.equal(undefined);

    const transaction = manager.begin();
    await transaction.run(() => gigaSpace.write(item(1)));
    const taking = gigaSpace.takeIfExists('Item', 30_000);
    await new Promise(setImmediate);
    await transaction.commit();
    expect(idsOf([await taking])).to.eql([1]);
  });

  it('keep a snapshot apart from its template', async () => {
    const { gigaSpace } = await openSpace();
    await gigaSpace.write(item(1));
    const [example, query] = [item(1), new SQLQuery('Item', 'id = ?', 1)];
    const snapshots = [gigaSpace.snapshot(example), gigaSpace.snapshot(query)];
    example.setProperty('id', 2);
    query.setParameter(1, 2);

    for (const snapshot of snapshots) expect(await gigaSpace.count(snapshot)).to.equal(1);
  });

  it('build a document step by step, or from a Map', async () => {
    const { gigaSpace } = await openSpace();
    const document = new SpaceDocument().setTypeName('Item').addProperties({ id: 1, a: 1 });
    expect(document.removeProperty('a')).to.equal(1);
    await gigaSpace.writeMultiple([document, item(2)]);

    const found = await gigaSpace.readMultiple(new SpaceDocument('Item', new Map([['id', 1]])));
    expect(found.map((one) => [one.getTypeName(), one.getProperties(), one.containsProperty('a')])).to.eql([
      ['Item', { id: 1 }, false],
    ]);
  });
});
