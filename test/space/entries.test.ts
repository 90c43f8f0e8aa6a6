import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import {
  EntryAlreadyInSpaceError,
  EntryNotInSpaceError,
  InvalidEntryError,
  OptimisticLockError,
  QueryError,
  SpaceClass,
  SpaceDocument,
  SpaceId,
  SpaceIndex,
  SpaceUnitError,
  SpaceVersion,
  SQLQuery,
  UniqueConstraintError,
  WriteMultipleError,
} from 'spaceunit';
import { describeEachStore, expectRejection, idsOf, item } from '../support/spaces.js';

@SpaceClass
class Account {
  @SpaceId({ autoGenerate: true }) id;
  @SpaceIndex({ unique: true }) email;
  @SpaceVersion version;
  balance;

  constructor(properties = {}) {
    Object.assign(this, properties);
  }

  describe() {
    return `${this.email}: ${this.balance}`;
  }
}

class Savings extends Account {}

describeEachStore(
  'A type of many entries',
  (open) => {
    it('finds each kind of id, by id and by scan, as it grows and empties', async () => {
      const { gigaSpace } = await open();
      const kinds = [(n) => n, (n) => -n - 0.5, (n) => `id-${n}`, (n) => 2n ** 63n + 1n + 2n * BigInt(n)];
      const ids = Array.from({ length: 40_000 }, (_, n) => kinds[n % kinds.length](n));
      await gigaSpace.writeMultiple(ids.map((id) => item(id, { round: 1 })));
      await gigaSpace.writeMultiple(ids.map((id, n) => item(id, { round: 2, first: n < 30_000 })));
      expect(await gigaSpace.count('Item')).to.equal(40_000);
      expect(await gigaSpace.count(new SQLQuery('Item', 'round = 2'))).to.equal(40_000);
      expect(idsOf(await gigaSpace.readByIds('Item', ids))).to.deep.equal(ids);
      expect((await gigaSpace.readById('Item', 39_996n)).properties.id).to.equal(39_996);

      expect(await gigaSpace.clear(new SQLQuery('Item', 'first = true'))).to.equal(30_000);
      expect(await gigaSpace.count('Item')).to.equal(10_000);
      expect(idsOf((await gigaSpace.readByIds('Item', ids)).filter(Boolean))).to.deep.equal(ids.slice(30_000));
    });
  },
  ['in memory'],
);

describeEachStore('Entries', (open) => {
  it('are written, read, counted, taken and cleared', async () => {
    const { gigaSpace } = await open();
    await gigaSpace.writeMultiple([1, 2, 3, 4, 5].map((id) => item(id, { even: id % 2 === 0 })));
    expect(await gigaSpace.readById('Item', 2)).to.deep.equal(item(2, { even: true }));
    expect(await gigaSpace.readByIds('Item', [2, 9, 1])).to.deep.equal([
      item(2, { even: true }),
      undefined,
      item(1, { even: false }),
    ]);
    expect(await gigaSpace.count(new SpaceDocument('Item', { even: true }))).to.equal(2);
    expect(await gigaSpace.takeById('Item', 2)).to.deep.equal(item(2, { even: true }));
    expect(await gigaSpace.take(new SpaceDocument('Item', { even: true }))).to.deep.equal(item(4, { even: true }));
    expect(await gigaSpace.takeMultiple('Item', { max: 2 })).to.have.length(2);
    expect(await gigaSpace.clear('Item')).to.equal(1);
    expect(await gigaSpace.read('Item')).to.equal(undefined);
    expect(await gigaSpace.readMultiple('Unheard')).to.deep.equal([]);
  });

  it("match a template on 0, false and '', and only null and undefined are wildcards", async () => {
    const { gigaSpace } = await open();
    await gigaSpace.writeMultiple([0, false, '', null, 1].map((value, id) => item(id, { value })));
    const matching = async (value) => idsOf(await gigaSpace.readMultiple(new SpaceDocument('Item', { value })));
    expect([await matching(0), await matching(false), await matching('')]).to.deep.equal([[0], [1], [2]]);
    expect(await matching(null)).to.have.length(5);
    expect(await matching(undefined)).to.have.length(5);
  });

  it('take the usual id property, or get one generated', async () => {
    const { gigaSpace } = await open();
    for (const name of ['id', 'Id', 'ID', '_id']) {
      expect(await gigaSpace.write(new SpaceDocument(name, { [name]: 7 }))).to.include({ id: 7 });
    }
    const note = new SpaceDocument('Note', { text: 'same' });
    const [first] = await gigaSpace.writeMultiple([note, note]);
    expect(await gigaSpace.count('Note')).to.equal(2);
    expect((await gigaSpace.readById('Note', first.id)).properties).to.deep.equal({ text: 'same', _id: first.id });
  });

  it('have one id for 1 and 1n, and another for "1"', async () => {
    const { gigaSpace } = await open();
    await gigaSpace.writeMultiple([item(1), item(1n), item('1'), item(2n ** 53n), item(2n ** 53n + 1n)]);
    expect(await gigaSpace.count('Item')).to.equal(4);
  });

  it('are refused without a type or a usable id', async () => {
    const { gigaSpace } = await open({ types: [{ typeName: 'Item', idProperty: 'id' }] });
    await expectRejection(gigaSpace.write({ id: 1 }), InvalidEntryError, /has no type/);
    await expectRejection(gigaSpace.write(item(undefined)), InvalidEntryError, /"id" of a Item has no value/);
    await expectRejection(gigaSpace.write(item({ $gt: 0 })), InvalidEntryError, /text, a number, a date or bytes/);
    await expectRejection(gigaSpace.read({ id: 1 }), QueryError, /is no template/);
    await expectRejection(gigaSpace.read('Item', 1000, 5), SpaceUnitError, /must be an object/);
  });

  it('stay where they are when a call is misspelt', async () => {
    const { gigaSpace } = await open();
    await gigaSpace.writeMultiple([item(1), item(2)]);
    await expectRejection(gigaSpace.takeMultiple('Item', { limit: 1 }), SpaceUnitError, /limit is no option.*max/);
    await expectRejection(gigaSpace.writeMultiple(item(3)), SpaceUnitError, /entries must be an array/);
    await expectRejection(gigaSpace.readByIds('Item', 1), SpaceUnitError, /ids must be an array/);
    expect(await gigaSpace.count('Item')).to.equal(2);
  });

  it('are written beside the refused ones of their batch', async () => {
    const { gigaSpace } = await open();
    await gigaSpace.write(item(3));
    const batch = [item(1), item({}), item(3), item(4)];
    const error = await expectRejection(gigaSpace.writeMultiple(batch, { mode: 'write-only' }), WriteMultipleError);
    expect(error.failures.map(({ index, error }) => [index, error.name])).to.deep.equal([
      [1, 'InvalidEntryError'],
      [2, 'EntryAlreadyInSpaceError'],
    ]);
    expect(idsOf(await gigaSpace.readMultiple('Item'))).to.have.members([1, 3, 4]);
  });

  it('follow the write modes', async () => {
    const { gigaSpace } = await open();
    await expectRejection(gigaSpace.write(item(1), { mode: 'update-only' }), EntryNotInSpaceError);
    await expectRejection(gigaSpace.write(item(1), { mode: 'partial-update' }), EntryNotInSpaceError);
    await gigaSpace.write(item(1, { a: 1, b: 1 }), { mode: 'write-only' });
    await expectRejection(gigaSpace.write(item(1), { mode: 'write-only' }), EntryAlreadyInSpaceError);
    await gigaSpace.write(item(1, { a: null, b: 0 }), { mode: 'partial-update' });
    const { previous, version } = await gigaSpace.write(item(1, { c: 1 }), { returnPrevious: true });
    expect([previous, version]).to.deep.equal([item(1, { a: 1, b: 0 }), 3]);
    expect(await gigaSpace.read('Item')).to.deep.equal(item(1, { c: 1 }));
  });

  it('expire with their lease, which an update restarts unless it is 0', async () => {
    const { gigaSpace } = await open();
    await gigaSpace.writeMultiple([item('forever'), item('kept')], { lease: 60_000 });
    const [{ expiresAt }] = await gigaSpace.writeMultiple([item('brief')], { lease: 30 });
    expect(await gigaSpace.write(item('forever'))).to.include({ expiresAt: undefined });
    expect((await gigaSpace.write(item('kept'), { lease: 0 })).expiresAt).to.be.within(Date.now(), Date.now() + 60_000);
    while (Date.now() <= expiresAt) await sleep(5);
    expect(idsOf(await gigaSpace.readMultiple('Item'))).to.have.members(['forever', 'kept']);
    await expectRejection(gigaSpace.write(item(1), { lease: -1 }), SpaceUnitError, /lease/);
  });

  it('come back as instances, and a class matches its subclasses', async () => {
    const { gigaSpace } = await open();
    const savings = new Savings({ email: 's', balance: 2 });
    await gigaSpace.writeMultiple([new Account({ email: 'a', balance: 1 }), savings]);
    const all = await gigaSpace.readMultiple(new SQLQuery(Account, 'balance > 0 ORDER BY balance'));
    expect(all.map((account) => [account.constructor, account.describe()])).to.deep.equal([
      [Account, 'a: 1'],
      [Savings, 's: 2'],
    ]);
    expect(await gigaSpace.count(Savings)).to.equal(1);
    expect(await gigaSpace.readById(Account, savings.id)).to.deep.equal(savings);
    expect(await gigaSpace.read(new Account({ balance: 2 }))).to.be.instanceOf(Savings);
  });

  it('written as documents are read as the class of that name', async () => {
    const { gigaSpace } = await open();
    await gigaSpace.write(new SpaceDocument('Account', { id: 'x', email: 'fed', balance: 0 }));
    expect((await gigaSpace.read(Account)).describe()).to.equal('fed: 0');
  });

  it('refuse a write that is based on an old version', async () => {
    const { gigaSpace } = await open({ types: [{ typeName: 'Item', optimisticLock: true }] });
    for (const [entry, type] of [
      [new Account({ id: 'a' }), Account],
      [item('a'), 'Item'],
    ]) {
      await gigaSpace.write(entry);
      const [mine, theirs] = [await gigaSpace.readById(type, 'a'), await gigaSpace.readById(type, 'a')];
      await gigaSpace.write(theirs);
      await gigaSpace.write(theirs);
      await expectRejection(gigaSpace.write(mine), OptimisticLockError, /at version 3.*based on version 1/);
    }
  });

  it('keep a unique index unique, also against uncommitted writes and takes', async () => {
    const { gigaSpace, manager } = await open();
    await gigaSpace.writeMultiple([new Account({ id: 1, email: 'a' }), new Account({ id: 8 }), new Account({ id: 9 })]);
    const write = (id, email) => gigaSpace.write(new Account({ id, email }));
    await expectRejection(write(2, 'a'), UniqueConstraintError, /Account 2 has the same email as Account 1: 'a'/);
    const transaction = manager.begin();
    await transaction.run(() => gigaSpace.takeById(Account, 1));
    await transaction.run(() => write(3, 'b'));
    await expectRejection(write(2, 'a'), UniqueConstraintError);
    await expectRejection(write(2, 'b'), UniqueConstraintError);
    await transaction.run(() => write(4, 'a'));
    await transaction.rollback();
    await write(2, 'b');
    expect(idsOf(await gigaSpace.readMultiple(Account))).to.have.members([1, 2, 8, 9]);
  });

  it('are cut down by projections', async () => {
    const { gigaSpace } = await open();
    await gigaSpace.write(item(1, { a: 1, user: { name: 'n', age: 3 } }));
    const expected = { a: 1, user: { age: 3 } };
    expect((await gigaSpace.read(new SQLQuery('Item').setProjections('a', 'user.age'))).properties).to.deep.equal(
      expected,
    );
    expect((await gigaSpace.takeById('Item', 1, { projections: ['user.age', 'a'] })).properties).to.deep.equal(
      expected,
    );
  });

  it('are iterated as they were at the start', async () => {
    const { gigaSpace } = await open();
    await gigaSpace.writeMultiple([item(1), item(2), item(3)]);
    const seen = [];
    for await (const entry of gigaSpace.iterator('Item')) {
      seen.push(entry);
      await gigaSpace.write(item(entry.properties.id + 10));
    }
    expect(idsOf(seen)).to.have.members([1, 2, 3]);
  });

  it('get one warning for a template that differs in case alone, whichever comes first', async () => {
    const { gigaSpace, warnings } = await open();
    await gigaSpace.read(new SQLQuery('Item', 'processed = true'));
    await gigaSpace.writeMultiple([item(1, { Processed: true, Size: 1 }), item(2, { Processed: true })]);
    await gigaSpace.read(new SpaceDocument('Item', { size: 1 }));
    await gigaSpace.read(new SpaceDocument('Item', { size: 1 }));
    expect(warnings()).to.have.length(2);
    expect(warnings()[0]).to.match(/"processed".*"Processed"/);
    expect(warnings()[1]).to.match(/"size".*"Size"/);
  });

  it('cannot be reached once the space is destroyed, which ends waiting calls', async () => {
    const { gigaSpace, space } = await open();
    const waiting = expectRejection(gigaSpace.take('Item', { timeout: Infinity }), SpaceUnitError, /stopped/);
    await space.destroy();
    await waiting;
    await expectRejection(gigaSpace.write(item(1)), SpaceUnitError, /stopped/);
  });
});
