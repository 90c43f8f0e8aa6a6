import { expect } from 'chai';
import { ChangeSet, PollingContainer, SpaceDocument, SQLQuery, TransactionConflictError } from 'spaceunit';
import { idsOf, item } from '../support/spaces.js';
import { range, sorted, until, useGrid } from './rig.ts';

const total = (n?) => new SpaceDocument('Total', { id: 'all', n });
const plusOne = (found) => total((found?.getProperty('n') ?? 0) + 1);

describe('Transactions of several processes', () => {
  const rig = useGrid();
  const ways = {
    'read by id': (gigaSpace) => gigaSpace.readById('Total', 'all'),
    'read by a query': (gigaSpace) => gigaSpace.read('Total'),
    take: (gigaSpace) => gigaSpace.take('Total'),
  };

  for (const [way, find] of Object.entries(ways)) {
    it(`end at the right total with eight consumers that ${way}, from no total at all`, async () => {
      const processes = [await rig.serve(), await rig.proxy()];
      const containers = processes.map(({ gigaSpace, logger }) => {
        const listener = async () => plusOne(await find(gigaSpace));
        return rig.own(new PollingContainer({ gigaSpace, logger, template: 'Item', listener, concurrentConsumers: 4 }));
      });
      for (const container of containers) await container.start();
      const [{ gigaSpace }] = processes;
      await gigaSpace.writeMultiple(range(60).map((id) => item(id)));
      for (const container of containers) await container.idle();
      expect(await gigaSpace.readMultiple('Total')).to.eql([total(60)]);
      expect(containers.map((container) => container.stats().failures)).to.eql([0, 0]);
    });

    it(`end at the right total across partitions when they ${way}`, async () => {
      await rig.serve({ partitions: 3 });
      const processes = [await rig.proxy(), await rig.proxy()];
      const addOne = ({ gigaSpace, manager }) =>
        manager.execute(async () => gigaSpace.write(plusOne(await find(gigaSpace))));
      await Promise.all(range(16).map((turn) => addOne(processes[turn % 2])));
      expect(await processes[0].gigaSpace.readMultiple('Total')).to.eql([total(16)]);
    });
  }

  const waits = {
    write: (gigaSpace, id) => gigaSpace.write(item(id)),
    change: (gigaSpace, id) => gigaSpace.change(item(id), new ChangeSet().set('seen', true)),
    read: (gigaSpace, id) => gigaSpace.readById('Item', id),
  };
  for (const [way, wait] of Object.entries(waits)) {
    it(`end a deadlock in which each would ${way} what the other has, by rolling one back`, async () => {
      const processes = [await rig.serve(), await rig.proxy()];
      await processes[0].gigaSpace.writeMultiple([item(0), item(1)]);
      const transactions = processes.map(({ manager }) => manager.begin());
      for (const id of [0, 1]) await transactions[id].run(() => processes[id].gigaSpace.write(item(id)));
      const outcomes = await Promise.allSettled(
        transactions.map((one, id) => one.run(() => wait(processes[id].gigaSpace, 1 - id)).then(() => one.commit())),
      );
      const errors = outcomes.flatMap(({ reason }) => reason ?? []);
      expect(errors.map(({ constructor }) => constructor)).to.eql([TransactionConflictError]);
      expect(await rig.server.command('KEYS', `*${rig.name}*:waits:*`)).to.eql([]);
    });
  }

  it('see no deadlock in a wait that has ended', async () => {
    const processes = [await rig.serve(), await rig.proxy()];
    const [first, second] = processes.map(({ gigaSpace, manager }) => {
      const transaction = manager.begin();
      return { transaction, write: (id, options?) => transaction.run(() => gigaSpace.write(item(id), options)) };
    });
    await first.write(0);
    await second.write(1);
    await first.write(1, { timeout: 5 }).catch(() => {});
    await first.write(2);
    const waiting = second.write(0);
    await until(async () => (await rig.server.command('KEYS', `*${rig.name}*:waits:*`)).length === 1);
    await first.transaction.commit();
    await waiting;
  });

  it('count exactly with a change that creates its counter', async () => {
    await rig.serve({ partitions: 2 });
    const processes = [await rig.proxy(), await rig.proxy()];
    const count = ({ gigaSpace }) => gigaSpace.change(total(), new ChangeSet().increment('n'), { upsert: true });
    await Promise.all(
      range(8).flatMap(() => processes.flatMap((one) => [count(one), one.manager.execute(() => count(one))])),
    );
    expect(await processes[0].gigaSpace.readMultiple('Total')).to.eql([total(32)]);
  });

  it('leave the committed versions to be read, counted and iterated, over several pages', async () => {
    const { gigaSpace, manager } = await rig.serve();
    const { gigaSpace: other } = await rig.proxy();
    await gigaSpace.writeMultiple(range(2500).map((id) => item(id, { n: 1 })));
    await manager.begin().run(async () => {
      for (const id of [0, 1]) await gigaSpace.takeById('Item', id);
      await gigaSpace.writeMultiple([1, 2, 2400, 9999].map((id) => item(id, { n: 100 })));
      await gigaSpace.readById('Item', 3, { exclusive: true });
      await gigaSpace.readById('Item', 4);
    });
    const iterated = [];
    for await (const entry of other.iterator(new SQLQuery('Item', 'n = 1'))) iterated.push(entry);
    expect(sorted(idsOf(iterated))).to.eql(range(2499, 1));
    expect([await other.count('Item'), await other.aggregate('Item', { n: { sum: 'n' } })]).to.eql([2499, { n: 2499 }]);
  });
});
