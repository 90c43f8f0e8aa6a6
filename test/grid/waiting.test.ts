import { expect } from 'chai';
import { EntryRejectedError, PollingContainer, SQLQuery } from 'spaceunit';
import { startValkey } from '../support/servers/index.ts';
import { expectRejection, idsOf, item } from '../support/spaces.js';
import { range, sorted, until, useGrid } from './rig.ts';

/** Longer than a test may take, so a call that is not woken fails it. */
const timeout = 600_000;

describe('Calls that wait on a grid', () => {
  const rig = useGrid(() => startValkey({ crashSafe: true }));
  const types = [{ typeName: 'Item', idProperty: 'id', indexes: [{ paths: ['key'] }] }];
  const steps = async () =>
    Number(/cmdstat_fcall:calls=(\d+)/.exec(await rig.server.command('INFO', 'commandstats'))[1]);

  for (const [what, take] of Object.entries({
    'their own id': (gigaSpace, id) => gigaSpace.takeById('Item', id, { timeout }),
    'their own value': (gigaSpace, id) => gigaSpace.take(new SQLQuery('Item', 'key = ?', `k${id}`), { timeout }),
    'their own range': (gigaSpace, id) =>
      gigaSpace.take(new SQLQuery('Item', 'n >= ? AND n < ?', id, id + 1), { timeout }),
    anything: (gigaSpace) => gigaSpace.take('Item', { timeout }),
  })) {
    it(`do not all look again for each entry when they want ${what}`, async () => {
      const { gigaSpace } = await rig.serve({ types });
      const { gigaSpace: writer } = await rig.proxy();
      const before = await steps();
      const taken = [];
      const takes = range(100).map(async (id) => taken.push(await take(gigaSpace, id)));
      for (const id of range(100)) {
        await writer.write(item(id, { key: `k${id}`, n: id }));
        await until(() => taken.length > id);
      }
      await Promise.all(takes);
      expect(idsOf(taken)).to.eql(range(100));
      expect((await steps()) - before).to.be.below(1500);
    });
  }

  for (const [what, templateOf] of Object.entries({
    'any FIFO group': () => 'Item',
    'their own FIFO group': (group) => item(null, { group }),
  })) {
    it(`do not all look again when they want ${what}, and get it when its holder ends`, async () => {
      const { gigaSpace, manager } = await rig.serve({ types: [{ ...types[0], fifoGroupingProperty: 'group' }] });
      const take = (group, options) => gigaSpace.take(templateOf(group), { fifoGrouping: true, ...options });
      await gigaSpace.writeMultiple([item(-1, { group: 0 }), item(0, { group: 0 })]);
      const holder = manager.begin();
      await holder.run(() => take(0, {}));
      const before = await steps();
      const taken = [];
      const takes = range(60).map(async (group) => taken.push(await manager.execute(() => take(group, { timeout }))));
      for (const id of range(59, 1)) {
        await gigaSpace.write(item(id, { group: id }));
        await until(() => taken.length === id);
      }
      await holder.commit();
      await Promise.all(takes);
      expect(idsOf(taken)).to.eql([...range(59, 1), 0]);
      expect((await steps()) - before).to.be.below(1500);
    });
  }

  it('all read an entry, and take one each of a burst, in whichever partition', async () => {
    const [{ clustered, gigaSpace: first }] = await Promise.all(
      [1, 2].map((instance) => rig.serve({ partitions: 2, instance, types })),
    );
    const reads = range(5).map(() => clustered.read(item(null, { key: 'shown' }), { timeout }));
    const job = item(null, { key: 'job' });
    const own = first.take(job, { timeout });
    const takes = range(20).map(() => clustered.take(job, { timeout }));
    await clustered.write(item(100, { key: 'shown' }));
    expect(idsOf(await Promise.all(reads))).to.eql([100, 100, 100, 100, 100]);
    for (const from of range(4))
      await clustered.writeMultiple(range(5, 5 * from).map((n) => item(2 * n + 1, { key: 'job' })));
    expect(sorted(idsOf(await Promise.all(takes)))).to.eql(range(20).map((n) => 2 * n + 1));
    await clustered.write(item(2, { key: 'job' }));
    expect(idsOf([await own])).to.eql([2]);
  });

  it('get an entry that the first in line gives up or puts back', async () => {
    const { gigaSpace, manager } = await rig.serve({ types });
    const controller = new AbortController();
    const transaction = manager.begin();
    const aborted = expectRejection(gigaSpace.take('Item', { timeout, signal: controller.signal }), Error, /abort/);
    const held = transaction.run(() => gigaSpace.take('Item', { timeout }));
    await gigaSpace.count('Item');
    const written = gigaSpace.write(item(1));
    controller.abort();
    await Promise.all([written, aborted, held]);
    const takes = range(3).map(() => gigaSpace.take('Item', { timeout }));
    await gigaSpace.count('Item');
    await transaction.rollback();
    expect(idsOf([await Promise.race(takes)])).to.eql([1]);
    await gigaSpace.writeMultiple([item(2), item(3)]);
    expect(sorted(idsOf(await Promise.all(takes)))).to.eql([1, 2, 3]);
  });

  it('see what their own transaction writes, and a dirty read what any does', async () => {
    const { gigaSpace, manager } = await rig.serve({ types });
    const transaction = manager.begin();
    const others = range(3).map(() => gigaSpace.take('Item', { timeout }).catch(() => {}));
    const dirty = gigaSpace.read(item(1), { timeout, isolation: 'dirty-read' });
    const own = transaction.run(() => gigaSpace.take(item(2), { timeout }));
    await gigaSpace.count('Item');
    await transaction.run(() => gigaSpace.writeMultiple([item(1), item(2)]));
    expect(idsOf(await Promise.all([dirty, own]))).to.eql([1, 2]);
    await transaction.commit();
    expect(idsOf([await Promise.race(others)])).to.eql([1]);
  });
});

describe('Many parked entries on a grid', () => {
  const rig = useGrid();
  const types = [{ typeName: 'Item', idProperty: 'id', fifoGroupingProperty: 'group' }];

  for (const isIndexed of [true, false]) {
    it(`keep their own groups waiting and are replayed by id, ${isIndexed ? 'with' : 'without'} their index`, async () => {
      const { gigaSpace, logger } = await rig.serve({ types });
      const handled = [];
      let isMended = false;
      const listener = ({ properties: { id, isBad } }) => {
        if (isBad && !isMended) throw new EntryRejectedError('bad');
        handled.push(id);
      };
      const options = { template: 'Item', useFifoGrouping: true, maxAttempts: 1, recoveryInterval: 1 };
      const container = rig.own(new PollingContainer({ gigaSpace, logger, listener, ...options }));
      await gigaSpace.writeMultiple(range(24).map((id) => item(id, { group: id, isBad: id % 2 === 1 })));
      await container.start();
      await until(() => container.stats().parked === 12);
      if (!isIndexed)
        await rig.server.command('DEL', ...(await rig.server.command('KEYS', `*${rig.name}*parked-index`)));
      await gigaSpace.writeMultiple(range(24).map((id) => item(100 + id, { group: id })));
      await container.idle();
      expect(sorted(handled.splice(0))).to.eql([0, 100].flatMap((from) => range(12).map((n) => from + 2 * n)));
      isMended = true;
      expect(await container.replay([1])).to.equal(1);
      await container.idle();
      expect([handled, (await container.parked()).length]).to.eql([[1, 101], 11]);
    });
  }

  it('are passed over without a look at what waits behind them, until they are replayed or discarded', async () => {
    const { gigaSpace, logger } = await rig.serve({ types });
    const handled = [];
    let isMended = false;
    const listener = ({ properties: { id } }) => {
      if (id < 40 && !isMended) throw new EntryRejectedError('bad');
      handled.push(id);
    };
    const template = new SQLQuery('Item', 'ready = true');
    const options = { template, useFifoGrouping: true, maxAttempts: 1, recoveryInterval: 1 };
    const container = rig.own(new PollingContainer({ gigaSpace, logger, listener, ...options }));
    const text = 'x'.repeat(5000);
    await gigaSpace.write(item(999, { group: 'late', ready: false }));
    await gigaSpace.writeMultiple(range(80).map((id) => item(id, { group: id % 40, ready: true, text })));
    await container.start();
    await container.idle();
    async function handle(id, group) {
      await gigaSpace.write(item(id, { group, ready: true }));
      await until(() => handled.includes(id));
    }
    for (const id of range(5, 100)) await handle(id, id).then(() => container.idle());
    const sent = async () => Number(/total_net_output_bytes:(\d+)/.exec(await rig.server.command('INFO', 'stats'))[1]);
    const before = await sent();
    for (const id of range(10, 105)) await handle(id, id % 2 ? id : 'same');
    await handle(999, 'late');
    expect((await sent()) - before).to.be.below(40 * text.length);
    isMended = true;
    await container.replay([1]);
    await container.discard([2]);
    await container.idle();
    expect(sorted(handled)).to.eql([1, 41, 42, ...range(15, 100), 999]);
  });
});
