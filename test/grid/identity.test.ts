import { expect } from 'chai';
import { ChangeSet, InvalidEntryError, SpaceDocument, SpaceUnitError, SQLQuery } from 'spaceunit';
import { expectRejection, item } from '../support/spaces.js';
import { range, useGrid } from './rig.ts';

describe('Ids on a grid', () => {
  const rig = useGrid();
  const byKey = { typeName: 'Item', idProperty: 'key' };

  it('spread compound ids over the partitions, and find one by its parts', async () => {
    const types = [{ typeName: 'Reading', idProperty: ['source', 'n'] }];
    const { space } = await rig.serve({ partitions: 3, types });
    const { gigaSpace, manager } = await rig.proxy();
    const reading = (n, more = {}) => new SpaceDocument('Reading', { source: 'a', n, ...more });
    await gigaSpace.writeMultiple(range(12).map((n) => reading(n)));
    expect((await space.ledger())[0].waiting).to.equal(3);
    expect(await gigaSpace.readMultiple(new SQLQuery('Reading', "source = 'a'"))).to.have.length(12);
    expect(await gigaSpace.readByIds('Reading', [['a', 1n], ['a', '1'], { source: 'a', n: 2 }])).to.eql([
      reading(1),
      undefined,
      reading(2),
    ]);
    expect(await gigaSpace.explain(reading(5))).to.eql([
      { typeName: 'Reading', indexes: ['source, n'], examined: 1, matched: 1 },
    ]);
    for (const n of range(4, 10)) {
      await manager.execute(() => gigaSpace.change(reading(n), new ChangeSet().increment('seen'), { upsert: true }));
      expect(await gigaSpace.takeById('Reading', ['a', n])).to.eql(reading(n, { seen: 1 }));
    }
  });

  it('look an id up directly until another process keys an entry otherwise', async () => {
    await rig.serve({ partitions: 2 });
    const [{ gigaSpace }, { gigaSpace: other }] = [await rig.proxy(), await rig.proxy()];
    await gigaSpace.writeMultiple(range(20).map((id) => item(id)));
    expect((await other.explain(item(4)))[0]).to.include({ examined: 1, matched: 1 });
    await gigaSpace.writeMultiple([item(4, { _id: 100 }), item(4, { _id: 101 })]);
    expect(await other.count(item(4))).to.equal(3);
  });

  it('refuse a declaration that contradicts the entries of another process, until those are gone', async () => {
    const { gigaSpace } = await rig.serve();
    const { gigaSpace: other } = await rig.proxy();
    await gigaSpace.write(item(1, { key: 'a' }));
    const message = /id property of Item is "id" in this space, and cannot become "key"/;
    await expectRejection(other.registerType(byKey), SpaceUnitError, message);
    await expectRejection(rig.proxy({ types: [byKey] }), SpaceUnitError, message);
    await gigaSpace.clear('Item');
    await other.registerType(byKey);
    await gigaSpace.registerType({ typeName: 'Item' });
    expect(await gigaSpace.write(item(1, { key: 'a' }))).to.include({ id: 'a' });
  });

  it('never store an entry under the id that it had before another process declared one', async () => {
    const { gigaSpace } = await rig.serve();
    const { gigaSpace: other } = await rig.proxy();
    const holder = await rig.proxy();
    await gigaSpace.write(item(0));
    await gigaSpace.clear('Item');
    const resume = holder.gigaSpace.store.pauseWriters(holder.space.types.of('Item'), 'paused');
    const refused = expectRejection(
      holder.gigaSpace.write(item(1, { key: 'a' })),
      InvalidEntryError,
      /just been declared/,
    );
    await holder.gigaSpace.registerType({ typeName: 'Item' });
    await other.registerType(byKey);
    resume();
    await refused;
    expect(await gigaSpace.count('Item')).to.equal(0);
  });

  it('learn nothing from a write that is refused', async () => {
    const { gigaSpace } = await rig.serve();
    await gigaSpace.write(item(1));
    await expectRejection(gigaSpace.write(item(2, { _id: 'x' }), { mode: 'update-only' }), Error, /not in the space/);
    await (await rig.proxy()).gigaSpace.registerType({ typeName: 'Item', idProperty: 'id' });
    expect((await gigaSpace.explain(item(1)))[0].indexes).to.eql(['id']);
  });

  it('cost a type that declares none no reading of types for each write', async () => {
    const { gigaSpace } = await rig.serve();
    const { store } = gigaSpace;
    const learnTypes = store.learnTypes.bind(store);
    let readings = 0;
    store.learnTypes = () => (readings++, learnTypes());
    for (const id of range(50)) await gigaSpace.write(item(id));
    expect(readings).to.equal(1);
  });
});
