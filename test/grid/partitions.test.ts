import { expect } from 'chai';
import {
  ChangeSet,
  Decimal,
  EmbeddedSpace,
  EntryRejectedError,
  InvalidEntryError,
  NotifyContainer,
  ObjectId,
  SpaceDocument,
  SpaceUnitError,
  SQLQuery,
  StorageError,
  TransactionError,
} from 'spaceunit';
import { expectRejection, idsOf, item } from '../support/spaces.js';
import { range, sorted, until, useGrid } from './rig.ts';

describe('A partitioned space', () => {
  const rig = useGrid();
  const routed = [{ typeName: 'Item', idProperty: 'id', routingProperty: 'key' }];
  const serveAll = (partitions, types = []) =>
    Promise.all(range(partitions, 1).map((instance) => rig.serve({ partitions, instance, types })));

  it('routes integers by their absolute value, and text by the hash that Java gives it', async () => {
    const instances = await serveAll(4, routed);
    const homes = [
      ['abc', 2],
      ['customer-42', 3],
      ['polygenelubricants', 3],
      [-7, 3],
      [7n, 3],
      [-(2 ** 31), 3],
      [2n ** 62n + 1n, 1],
      [-(2n ** 63n), 3],
      [0, 0],
    ];
    await instances[0].clustered.writeMultiple(homes.map(([key], id) => item(id, { key })));
    for (const [partition, { gigaSpace }] of instances.entries()) {
      const expected = homes.flatMap(([, home], id) => (home === partition ? [id] : []));
      expect(sorted(idsOf(await gigaSpace.readMultiple('Item')))).to.eql(expected);
    }
    await expectRejection(instances[0].clustered.write(item(99)), InvalidEntryError, /routing property "key"/);
  });

  for (const routingProperty of [undefined, 'id', 'key']) {
    it(`finds the partition of each type of Extended JSON, with the routing property ${routingProperty}`, async () => {
      const types = [{ typeName: 'Item', idProperty: 'id', routingProperty }];
      const { clustered } = await rig.serve({ partitions: 5, types });
      const values = range(4).flatMap((n) => [
        new ObjectId(String(n).repeat(24)),
        new Decimal(`${n}.00000000000000000001`),
        new Date(n),
        Buffer.of(n, 1),
      ]);
      await clustered.writeMultiple(values.map((value) => item(value, { key: value })));
      for (const value of values) {
        const [entry, query] = [item(value, { key: value }), new SQLQuery('Item', 'id = ? AND key = ?', value, value)];
        expect([await clustered.read(query), await clustered.takeById('Item', value)]).to.eql([entry, entry]);
      }
    });
  }

  it('refuses on one partition an entry of another, and generates ids that belong to it', async () => {
    const { gigaSpace, clustered } = await rig.serve({ partitions: 3, instance: 2 });
    await expectRejection(gigaSpace.write(item(3)), InvalidEntryError, /partition 1 by its "id", not in partition 2/);
    const written = await gigaSpace.writeMultiple(range(20).map((n) => new SpaceDocument('Note', { n })));
    const found = await clustered.readByIds(
      'Note',
      written.map(({ id }) => id),
    );
    expect(found.map(({ properties }) => properties.n)).to.eql(range(20));
  });

  it('refuses a change that would move an entry to another partition', async () => {
    const { clustered } = await rig.serve({ partitions: 2, types: routed });
    await clustered.write(item(1, { key: 0 }));
    await expectRejection(clustered.change('Item', new ChangeSet().set('key', 1)), InvalidEntryError, /cannot move/);
    await clustered.change('Item', new ChangeSet().increment('key', 2));
    expect(await clustered.readMultiple('Item')).to.eql([item(1, { key: 2 })]);
  });

  it('lists the partitions that a transaction would span', async () => {
    const { clustered, manager } = await rig.serve({ partitions: 3 });
    await clustered.writeMultiple([item(2), item(0), item(1)]);
    const work = () => clustered.takeMultiple('Item');
    await expectRejection(manager.execute(work), TransactionError, /partitions 1, 2 and 3\./);
  });

  it('keeps its number of partitions, and its format', async () => {
    await rig.serve({ partitions: 2 });
    await expectRejection(
      rig.serve({ partitions: 3 }),
      SpaceUnitError,
      /has 2 partitions, and cannot be opened with 3/,
    );
    await expectRejection(rig.serve({ instance: 3 }), SpaceUnitError, /no instance 3/);
    expect((await rig.serve({ instance: 2 })).space).to.include({ partitions: 2, instance: 2 });
    await rig.server.command('HSET', `spaceunit:{${rig.name}}`, 'format', 3);
    await expectRejection(rig.serve(), StorageError, /format 3, and this release reads only formats 1 and 2/);
    await expectRejection(rig.proxy(), StorageError, /format 3/);
  });

  it('needs a grid, which excludes a data directory', () => {
    expect(() => new EmbeddedSpace({ name: 'a', partitions: 2 })).to.throw(/needs a grid/);
    expect(() => new EmbeddedSpace({ name: 'a', grid: rig.server.url, dataDir: 'data' })).to.throw(/data directory/);
    expect(() => new EmbeddedSpace({ name: 'a', grid: rig.server.url, partitions: 2, instance: 3 })).to.throw(
      /at most/,
    );
  });

  it('merges order, row numbers, groups, counts and aggregates', async () => {
    const { clustered } = await rig.serve({ partitions: 3 });
    await clustered.writeMultiple(range(30).map((id) => item(id, { rank: (id * 7) % 30, kind: id % 4 })));
    const ranksOf = (entries) => entries.map(({ properties }) => properties.rank);
    const middle = new SQLQuery('Item', 'ROWNUM(3, 6) ORDER BY rank DESC');
    expect(ranksOf(await clustered.readMultiple(middle))).to.eql([27, 26, 25, 24]);
    expect(await clustered.count(middle)).to.equal(4);
    expect(await clustered.count(new SQLQuery('Item', 'GROUP BY kind'))).to.equal(4);
    expect(await clustered.aggregate('Item', { sum: { sum: 'rank' } })).to.eql({ sum: 435 });
    expect(ranksOf(await clustered.takeMultiple(new SQLQuery('Item', 'ORDER BY rank'), { max: 5 }))).to.eql(range(5));
    expect(await clustered.takeMultiple('Item', { max: 20 })).to.have.length(20);
    expect(await clustered.change('Item', new ChangeSet().set('seen', true))).to.equal(5);
    expect(await clustered.clear(new SQLQuery('Item', 'seen = true'))).to.equal(5);
  });

  it('asks one partition for a routing value, and all for an id that is not one', async () => {
    const { clustered } = await rig.serve({ partitions: 3, types: routed });
    await clustered.writeMultiple(range(9).map((id) => item(id, { key: id + 1 })));
    expect(await clustered.explain(new SQLQuery('Item', 'key = 4'))).to.have.nested.property('0.examined', 3);
    expect(idsOf(await clustered.readByIds('Item', [5, 0, 7]))).to.eql([5, 0, 7]);
    expect(await clustered.takeById('Item', 5)).to.eql(item(5, { key: 6 }));
    expect(await clustered.count('Item')).to.equal(8);
  });

  it('wakes a waiting call from whichever partition', async () => {
    const [, , third] = await serveAll(3);
    const { gigaSpace } = await rig.proxy();
    const waiting = [gigaSpace.take('Item', { timeout: 15_000 }), gigaSpace.readById('Other', 2, { timeout: 15_000 })];
    await third.gigaSpace.writeMultiple([item(2), new SpaceDocument('Other', { id: 2 })]);
    expect(idsOf(await Promise.all(waiting))).to.eql([2, 2]);
  });

  it('refuses a transaction that would take in two partitions, and applies none of it', async () => {
    const { clustered, gigaSpace, manager } = await rig.serve({ partitions: 2 });
    await clustered.writeMultiple([item(0), item(1)]);
    for (const work of [
      () => gigaSpace.write(item(2)).then(() => clustered.takeById('Item', 1).catch(() => {})),
      () => Promise.all([clustered.takeById('Item', 0), clustered.takeById('Item', 1)]),
      () => clustered.takeMultiple('Item'),
      () => clustered.takeById('Item', 0).then(() => clustered.takeById('Item', 1)),
    ]) {
      await expectRejection(manager.execute(work), TransactionError, /would span partitions 1 and 2/);
      await until(async () => (await clustered.count('Item')) === 2);
      expect(await clustered.readMultiple('Item', { isolation: 'read-committed' })).to.have.deep.members([
        item(0),
        item(1),
      ]);
    }
    await manager.execute(async () => {
      await clustered.take(new SQLQuery('Item', 'id > 0'));
      await clustered.writeMultiple([item(3), new SpaceDocument('Note', { text: 'with a generated id' })]);
    });
    expect(idsOf(await clustered.readMultiple('Item'))).to.have.members([0, 3]);
  });

  it('gives a container on a proxy each batch from one partition, and parks and replays across them', async () => {
    await rig.serve({ partitions: 3 });
    const { gigaSpace } = await rig.proxy();
    await gigaSpace.writeMultiple(range(90).map((id) => item(id)));
    const batches = [];
    let bad = [4, 5];
    const container = await rig.archive(
      gigaSpace,
      (items) => {
        if (items.some(({ id }) => bad.includes(id))) throw new EntryRejectedError();
        batches.push(items.map(({ id }) => id));
      },
      { batchSize: 8, concurrentConsumers: 2 },
    );
    await container.idle();
    expect(sorted((await container.parked()).map(({ id }) => id))).to.eql([4, 5]);
    expect(container.stats().parked).to.equal(2);
    bad = [];
    expect(await container.replay()).to.equal(2);
    await container.idle();
    expect(sorted(batches.flat())).to.eql(range(90));
    for (const batch of batches) expect(new Set(batch.map((id) => id % 3)).size).to.equal(1);
  });

  it('notifies a proxy of the changes in every partition', async () => {
    const instances = await serveAll(2);
    const { gigaSpace, logger } = await rig.proxy();
    const heard = [];
    const listener = (entry) => void heard.push(entry.properties.id);
    const container = rig.own(new NotifyContainer({ gigaSpace, logger, template: 'Item', listener }));
    await container.start();
    for (const id of range(6)) await instances[id % 2].gigaSpace.write(item(id));
    await container.idle();
    expect(sorted(heard)).to.eql(range(6));
  });

  describe('through a proxy', () => {
    it('is waited for, up to the lookup timeout', async () => {
      await expectRejection(rig.proxy({ lookupTimeout: 50 }), SpaceUnitError, /did not appear within 50 ms/);
      const waiting = rig.proxy({ lookupTimeout: 15_000 });
      await rig.serve({ partitions: 2 });
      expect((await waiting).space).to.include({ partitions: 2, mode: 'primary' });
    });

    it('has the types that were declared before and after', async () => {
      const { gigaSpace: served } = await rig.serve({ partitions: 2, instance: 2, types: routed });
      const { gigaSpace } = await rig.proxy();
      await served.registerType({
        typeName: 'Order',
        idProperty: 'number',
        indexes: [{ paths: ['code'], unique: true }],
      });
      await gigaSpace.write(item(0, { key: 1 }));
      expect(await gigaSpace.write(new SpaceDocument('Order', { id: 0, number: 3, code: 'a' }))).to.include({ id: 3 });
      expect([await served.count('Item'), await served.count('Order')]).to.eql([1, 1]);
      await expectRejection(
        gigaSpace.write(new SpaceDocument('Order', { number: 5, code: 'a' })),
        SpaceUnitError,
        /same code/,
      );
    });

    it('cannot have a type declared otherwise, or routed anew while it has entries', async () => {
      const { gigaSpace } = await rig.serve({ partitions: 2 });
      await gigaSpace.write(item(0));
      await expectRejection(
        rig.proxy({ types: [{ typeName: 'Item', idProperty: 'x' }] }),
        SpaceUnitError,
        /id property/,
      );
      await expectRejection(rig.proxy({ types: routed }), SpaceUnitError, /routing property of Item cannot change/);
    });
  });
});
