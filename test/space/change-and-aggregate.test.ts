import { expect } from 'chai';
import { ChangeSet, EntryLockedError, InvalidEntryError, QueryError, SQLQuery, UniqueConstraintError } from 'spaceunit';
import { describeEachStore, expectRejection, item } from '../support/spaces.js';

describeEachStore('A change', (open) => {
  it('sets, unsets, increments and adds to collections, and indexes follow', async () => {
    const { gigaSpace } = await open({ types: [{ typeName: 'Item', indexes: [{ paths: ['n'] }] }] });
    await gigaSpace.writeMultiple([item(1, { n: 1, old: 1, tags: ['a'], big: 2n ** 60n }), item(2, { n: 5 })]);
    const changes = new ChangeSet().set('user.name', 'x').unset('old').unset('no.such');
    changes.increment('n', 2).increment('big').increment('fresh').addToCollection('tags', 'b');
    expect(await gigaSpace.change(new SQLQuery('Item', 'n < 5'), changes)).to.equal(1);
    expect(await gigaSpace.readMultiple(new SQLQuery('Item', 'n = 3'))).to.deep.equal([
      item(1, { n: 3, tags: ['a', 'b'], big: 2n ** 60n + 1n, fresh: 1, user: { name: 'x' } }),
    ]);
  });

  it('refuses a path into a list or a date, where the value would be lost', async () => {
    const { gigaSpace } = await open();
    await gigaSpace.write(item(1, { tags: ['a'], at: new Date(0) }));
    for (const path of ['tags.length', 'tags.name', 'at.year']) {
      await expectRejection(gigaSpace.change('Item', new ChangeSet().set(path, 0)), InvalidEntryError, /looked into/);
    }
  });

  it('loses none of many concurrent increments', async () => {
    const { gigaSpace, manager } = await open();
    await gigaSpace.write(item(1, { n: 0 }));
    const increment = () => gigaSpace.change(item(1), new ChangeSet().increment('n'));
    await Promise.all(Array.from({ length: 60 }, (_, turn) => (turn % 2 ? increment() : manager.execute(increment))));
    expect(await gigaSpace.read('Item')).to.deep.equal(item(1, { n: 60 }));
  });

  it('applies to all matches or to none', async () => {
    const { gigaSpace } = await open({ types: [{ typeName: 'Item', indexes: [{ paths: ['u'], unique: true }] }] });
    const entries = [item(1, { n: 1 }), item(2, { n: 'text' })];
    await gigaSpace.writeMultiple(entries);
    await expectRejection(gigaSpace.change('Item', new ChangeSet().increment('n')), InvalidEntryError, /n is 'text'/);
    await expectRejection(gigaSpace.change('Item', new ChangeSet().set('u', 1)), UniqueConstraintError);
    await expectRejection(gigaSpace.change('Item', new ChangeSet().set('id', 2)), InvalidEntryError, /id of Item 1/);
    expect(await gigaSpace.readByIds('Item', [1, 2])).to.deep.equal(entries);
  });

  it('fails at its timeout on a held entry, and passes it over if it may not wait', async () => {
    const { gigaSpace, manager } = await open();
    await gigaSpace.writeMultiple([item(1), item(2)]);
    await manager.begin().run(() => gigaSpace.readById('Item', 1));
    const changes = new ChangeSet().set('a', 1);
    await expectRejection(gigaSpace.change('Item', changes, { timeout: 5 }), EntryLockedError, /Item 1/);
    expect(await gigaSpace.change('Item', changes, { timeout: 0 })).to.equal(1);
  });

  it('treats __proto__ as a name like any other', async () => {
    const { gigaSpace } = await open();
    await gigaSpace.write(item(1));
    await gigaSpace.change('Item', new ChangeSet().set('__proto__.polluted', 1).set('constructor.prototype.x', 1));
    expect({}.polluted).to.equal(undefined);
    expect({}.x).to.equal(undefined);
    expect((await gigaSpace.read('Item')).getProperty('__proto__')).to.deep.equal({ polluted: 1 });
  });
});

describeEachStore('An aggregate', (open) => {
  const figures = {
    entries: { count: '*' },
    values: { count: 'n' },
    sum: { sum: 'n' },
    min: { min: 'n' },
    max: { max: 'n' },
    average: { average: 'n' },
  };

  it('leaves absent values out, overall and by group', async () => {
    const { gigaSpace } = await open();
    await gigaSpace.writeMultiple([item(1, { g: 'a', n: 1 }), item(2, { g: 'a', n: 2.5 }), item(3, { n: null })]);
    const overall = { entries: 3, values: 2, sum: 3.5, min: 1, max: 2.5, average: 1.75 };
    expect(await gigaSpace.aggregate('Item', figures)).to.deep.equal(overall);
    expect(await gigaSpace.aggregate('Item', figures, { groupBy: ['g'] })).to.have.deep.members([
      { ...overall, g: 'a', entries: 2 },
      { g: null, entries: 1, values: 0, sum: null, min: null, max: null, average: null },
    ]);
  });

  it('sums whole numbers exactly, and names what it cannot add', async () => {
    const { gigaSpace } = await open();
    await gigaSpace.writeMultiple([item(1, { n: Number.MAX_SAFE_INTEGER, s: 'x' }), item(2, { n: 2 })]);
    expect(await gigaSpace.aggregate('Item', { sum: { sum: 'n' } })).to.deep.equal({ sum: 2n ** 53n + 1n });
    await expectRejection(gigaSpace.aggregate('Item', { sum: { sum: 's' } }), QueryError, /s holds 'x'/);
    await expectRejection(gigaSpace.aggregate('Item', { sum: { total: 'n' } }), QueryError, /one of count, sum/);
  });
});
