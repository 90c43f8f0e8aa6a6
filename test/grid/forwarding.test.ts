import { expect } from 'chai';
import {
  ChangeSet,
  EntryAlreadyInSpaceError,
  InvalidEntryError,
  NotifyContainer,
  PollingContainer,
  SpaceDocument,
  SQLQuery,
  TransactionError,
} from 'spaceunit';
import { startValkey } from '../support/servers/index.ts';
import { expectRejection, idsOf, item } from '../support/spaces.js';
import { figuresOf, gate, range, sorted, until, useGrid } from './rig.ts';

const [OUTGOING, INCOMING] = ['spaceunit:outgoing:1', 'spaceunit:incoming:1'];

const doc = (type, properties) => new SpaceDocument(type, properties);
const plus = (by = 1) => new ChangeSet().increment('n', by);

describe("A transaction's writes to other partitions, on Valkey", () => suite(useGrid()));
describe("A transaction's writes to other partitions, on Redis 7.0", () =>
  suite(useGrid(() => startValkey({ crashSafe: true, redis: true }))));

function suite(rig) {
  const types = ['Item', 'Counter'].map((typeName) => ({ typeName, idProperty: 'id' }));
  const serveAll = (partitions) =>
    Promise.all(range(partitions, 1).map((instance) => rig.serve({ partitions, instance, types })));
  const valueOf = async (gigaSpace, type, id, name = 'n') => (await gigaSpace.readById(type, id))?.properties[name];

  async function listen({ gigaSpace, manager, logger }, listener, options = {}, Container = PollingContainer) {
    const terms = { gigaSpace, transactionManager: manager, logger, template: 'Job', recoveryInterval: 20 };
    const container = rig.own(new Container({ ...terms, listener, ...options }));
    await container.start();
    return container;
  }

  async function settle(instances, containers) {
    for (const container of containers) await container.idle();
    for (const { space } of [...instances, ...instances]) await space.forwarding.idle();
  }

  it('are applied once each, though batches fail and are run again', async () => {
    const instances = await serveAll(3);
    const { clustered } = instances[0];
    let calls = 0;
    const containers = await Promise.all(
      instances.map((instance) => {
        const listener = async ({ properties: { id } }) => {
          const call = ++calls;
          await instance.clustered.write(doc('Out', { id: call, job: id }));
          await instance.clustered.change(doc('Counter', { id: id % 2 }), plus(), { upsert: true });
          if (call === 7 || call === 40) throw new Error('a passing failure');
        };
        return listen(instance, listener, { batchSize: 5, concurrentConsumers: 2 });
      }),
    );
    await clustered.writeMultiple(range(90).map((id) => doc('Job', { id })));
    await settle(instances, containers);

    expect(sorted((await clustered.readMultiple('Out')).map(({ properties }) => properties.job))).to.eql(range(90));
    expect([await valueOf(clustered, 'Counter', 0), await valueOf(clustered, 'Counter', 1)]).to.eql([45, 45]);
    const figures = await figuresOf((await rig.proxy()).space);
    const { written } = figures[OUTGOING];
    expect(written).to.be.above(59);
    expect([figures[OUTGOING], figures[INCOMING]]).to.eql([0, 1].map(() => ({ written, taken: written })));
  });

  it('keep their order, within a transaction and from one to the next', async () => {
    const instances = await serveAll(2);
    const [first] = instances;
    const note = (text) => first.clustered.change(item(1), new ChangeSet().addToCollection('log', text));
    const container = await listen(first, async ({ properties: { id } }) => {
      if (id === 0) await first.clustered.write(item(1, { log: [] }));
      await note(`a${id}`);
      await note(`b${id}`);
      // The second no longer matches once the first is applied.
      for (const _ of [0, 1]) await first.clustered.change(item(1, { turn: id }), plus().set('turn', id + 2));
      if (id === 0) await first.clustered.change(item(1), new ChangeSet().set('turn', 2));
    });
    const ids = range(20).map((n) => 2 * n);
    for (const id of ids) await first.gigaSpace.write(doc('Job', { id }));
    await settle(instances, [container]);
    const { properties } = await first.clustered.readById('Item', 1);
    expect(properties).to.eql({ id: 1, log: ids.flatMap((id) => [`a${id}`, `b${id}`]), turn: 40, n: 19 });
  });

  it('can be read as soon as a commit outside a container returns, with no process serving them', async () => {
    await rig.serve({ partitions: 3, types });
    const { gigaSpace, manager } = await rig.proxy();
    await manager.execute(() => gigaSpace.writeMultiple(range(3, 1).map((id) => item(id))));
    await manager.execute(() => Promise.all(range(3, 4).map((id) => gigaSpace.write(item(id)))));
    expect(await manager.execute(() => gigaSpace.change(new SQLQuery('Item', 'id > ?', 1), plus()))).to.equal(5);
    expect(sorted(idsOf(await gigaSpace.readMultiple(new SQLQuery('Item', 'n = 1'))))).to.eql(range(5, 2));
  });

  it('are unseen before the commit, and dropped by a rollback', async () => {
    const [{ clustered, manager, space }] = await serveAll(2);
    const transaction = manager.begin();
    await transaction.run(() => clustered.writeMultiple([item(0), item(1)]));
    expect(await clustered.readById('Item', 1, { isolation: 'dirty-read' })).to.equal(undefined);
    await transaction.rollback();
    await space.forwarding.idle();
    expect([await clustered.count('Item'), await figuresOf(space)]).to.eql([0, {}]);
  });

  it('keep their values, leases and modes', async () => {
    class Money {
      cents = 5n;
    }
    const [{ clustered, manager }] = await serveAll(2);
    await clustered.write(item(3, { kept: true }));
    const values = { at: new Date(5), price: new Money(), tags: new Set(['a']) };
    await manager.execute(async () => {
      await clustered.write(item(0));
      await clustered.write(item(1, values), { lease: 600_000 });
      await clustered.write(item(3, { added: true }), { mode: 'partial-update' });
      await clustered.change(new SQLQuery('Item', 'id = 1 AND at = ?', new Date(5)), plus(2n ** 70n).unset('tags'));
      await expectRejection(clustered.write(item(5), { returnPrevious: true }), TransactionError, /returnPrevious/);
    });
    const [one, three] = await clustered.readByIds('Item', [1, 3]);
    expect(one).to.eql(item(1, { at: values.at, price: values.price, n: 2n ** 70n }));
    expect(one.properties.price).to.be.instanceOf(Money);
    expect(three).to.eql(item(3, { kept: true, added: true }));
    expect((await clustered.write(one, { lease: 0 })).expiresAt).to.be.above(Date.now());
  });

  it('are parked if they cannot be applied, hold nothing up, and can be replayed or discarded', async () => {
    const [{ clustered, manager }, second] = await serveAll(2);
    await clustered.writeMultiple([item(1, { n: 'text' }), item(3)]);
    await manager.execute(async () => {
      await clustered.write(item(0));
      await clustered.change(item(1), plus());
      await clustered.change(item(1), new ChangeSet().set('later', true));
      await clustered.write(item(3, { second: true }), { mode: 'write-only' });
      await clustered.write(item(5));
    });
    expect(await clustered.readByIds('Item', [1, 3, 5])).to.eql([
      item(1, { n: 'text', later: true }),
      item(3),
      item(5),
    ]);
    const { forwarding } = second.space;
    const [change, write] = await forwarding.parked();
    expect(change).to.deep.nested.include({ typeName: 'Item', 'entry.template': item(1) });
    expect(change.error.message).to.match(/cannot be incremented/);
    expect(write.entry).to.eql({ operation: 'write', entry: item(3, { second: true }) });
    expect(write.error.name).to.equal(EntryAlreadyInSpaceError.name);
    expect((await figuresOf(second.space))[INCOMING]).to.eql({ written: 4, taken: 2, parked: 2 });

    await clustered.write(item(1, { n: 10 }));
    expect([await forwarding.replay(change.id), await forwarding.discard()]).to.eql([1, 1]);
    await forwarding.idle();
    expect(await valueOf(clustered, 'Item', 1)).to.equal(11);
    expect((await figuresOf(second.space))[INCOMING]).to.eql({ written: 4, taken: 3, discarded: 1 });
  });

  it('do not overwrite what their transaction had found missing', async () => {
    const [{ clustered, manager }, second] = await serveAll(2);
    const transaction = manager.begin();
    await transaction.run(async () => {
      await clustered.write(item(0));
      if (!(await clustered.readById('Item', 1))) await clustered.write(item(1, { by: 'transaction' }));
    });
    await clustered.write(item(1, { by: 'another' }));
    await transaction.commit();
    expect(await valueOf(clustered, 'Item', 1, 'by')).to.equal('another');
    expect(await second.space.forwarding.parked()).to.have.length(1);
  });

  it('wait in order for a lock, while idle() and the ledger account for them', async () => {
    const [first, second] = await serveAll(2);
    await second.gigaSpace.write(item(3, { n: 0 }));
    const holder = second.manager.begin();
    await holder.run(() => second.gigaSpace.change(item(3), plus(10)));
    const container = await listen(first, async () => {
      await first.clustered.write(item(1));
      await first.clustered.change(item(3), plus());
      await first.clustered.write(item(5));
    });
    await first.gigaSpace.write(doc('Job', { id: 0 }));
    await container.idle();
    await until(() => first.clustered.readById('Item', 1));
    let isIdle = false;
    const idle = second.space.forwarding.idle().then(() => (isIdle = true));
    const { waiting = 0, inFlight = 0 } = (await figuresOf(second.space))[INCOMING];
    expect([waiting + inFlight, isIdle, await first.clustered.readById('Item', 5)]).to.eql([2, false, undefined]);
    await holder.commit();
    await idle;
    expect([await valueOf(first.clustered, 'Item', 3), await first.clustered.count('Item')]).to.eql([11, 3]);
  });

  it('wait for their partition to be served, and outlive the process that made them', async () => {
    const first = await rig.serve({ partitions: 2, types });
    const heard = gate();
    const listener = async () => {
      await first.clustered.change(doc('Counter', { id: 1 }), plus(), { upsert: true });
      await first.gigaSpace.takeById('Job', 0);
      heard.open();
    };
    const container = await listen(first, listener, {}, NotifyContainer);
    await first.gigaSpace.write(doc('Job', { id: 0 }));
    await heard.opened;
    await container.stop();
    await first.space.destroy();

    const [{ clustered }] = await serveAll(2);
    await until(async () => (await valueOf(clustered, 'Counter', 1)) === 1);
    expect(await clustered.count('Job')).to.equal(0);
  });

  describe('under another routing value', () => {
    const routed = [{ typeName: 'Item', idProperty: 'id', routingProperty: 'key' }];

    it('are refused for an entry that was read and is still there', async () => {
      const { clustered } = await rig.serve({ partitions: 2, types: routed });
      await clustered.write(item(1, { key: 0 }));
      const entry = await clustered.readById('Item', 1);
      await expectRejection(clustered.write(entry.setProperty('key', 1)), InvalidEntryError, /routing property "key"/);
      await clustered.write(entry.setProperty('key', 2));
      await clustered.write(entry.setProperty('id', 2).setProperty('key', 1));
      expect(await clustered.readMultiple('Item')).to.have.deep.members([item(1, { key: 2 }), item(2, { key: 1 })]);
    });

    it('move an entry that was taken', async () => {
      const { clustered, manager } = await rig.serve({ partitions: 2, types: routed });
      await clustered.write(item(1, { key: 0 }));
      const entry = await manager.execute(async () => {
        const taken = await clustered.takeById('Item', 1);
        await clustered.write(taken.setProperty('key', 1));
        return taken;
      });
      expect(await clustered.readMultiple('Item')).to.eql([item(1, { key: 1 })]);
      await expectRejection(clustered.write(entry.setProperty('key', 0)), InvalidEntryError, /routing/);
    });
  });
}
