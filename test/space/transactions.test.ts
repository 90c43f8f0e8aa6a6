import { once } from 'node:events';
import { expect } from 'chai';
import { EntryLockedError, GigaSpace, SQLQuery, TransactionError, TransactionTimeoutError } from 'spaceunit';
import { describeEachStore, expectRejection, idsOf, item } from '../support/spaces.js';

describeEachStore('A transaction', (open) => {
  const deeds = {
    'written new': (gigaSpace) => gigaSpace.write(item(1, { v: 'new' })),
    updated: (gigaSpace) => gigaSpace.write(item(1, { v: 'new' })),
    taken: (gigaSpace) => gigaSpace.take('Item'),
    read: (gigaSpace) => gigaSpace.read('Item'),
    'read exclusively': (gigaSpace) => gigaSpace.read('Item', { exclusive: true }),
  };
  // What a default, a read-committed and a dirty read see, and what the transaction itself does.
  const visibility = {
    'written new': [undefined, undefined, 'new', 'new'],
    updated: ['old', 'old', 'new', 'new'],
    taken: [undefined, 'old', undefined, undefined],
    read: ['old', 'old', 'old', 'old'],
    'read exclusively': ['old', 'old', 'old', 'old'],
  };

  it('refuses an unknown propagation', async () => {
    const { manager } = await open();
    await expectRejection(
      manager.execute(() => {}, { propagation: 'REQUIRES_NEW' }),
      Error,
      /one of required, requires-new/,
    );
  });

  for (const [deed, expected] of Object.entries(visibility)) {
    it(`shows others what the table says of an entry it has ${deed}`, async () => {
      const { gigaSpace, manager } = await open();
      if (deed !== 'written new') await gigaSpace.write(item(1, { v: 'old' }));
      const transaction = manager.begin();
      await transaction.run(() => deeds[deed](gigaSpace));

      for (const read of [
        (options) => gigaSpace.read('Item', options),
        (options) => gigaSpace.readById('Item', 1, options),
      ]) {
        const seen = [
          await read({}),
          await read({ isolation: 'read-committed' }),
          await read({ isolation: 'dirty-read' }),
        ];
        seen.push(await transaction.run(() => read({})));
        expect(seen.map((entry) => entry?.properties.v)).to.deep.equal(expected);
      }
      expect(await gigaSpace.count('Item')).to.equal(expected[0] ? 1 : 0);
      expect(await gigaSpace.take('Item')).to.equal(undefined);
      expect(await manager.execute(() => gigaSpace.read('Item', { exclusive: true }))).to.equal(undefined);
      await expectRejection(gigaSpace.write(item(1), { timeout: 0 }), EntryLockedError);
    });
  }

  it('commits when its work resolves, and puts everything back when it fails', async () => {
    const { gigaSpace, manager } = await open();
    await gigaSpace.write(item(1));
    const move = async () => gigaSpace.write(item((await gigaSpace.take('Item')).properties.id + 1));
    await manager.execute(move);
    await expectRejection(
      manager.execute(() => move().then(() => Promise.reject(new RangeError('no')))),
      RangeError,
    );
    expect(idsOf(await gigaSpace.readMultiple('Item'))).to.deep.equal([2]);
  });

  it('is joined by an inner one, whose failure it cannot commit', async () => {
    const { gigaSpace, manager } = await open();
    const outer = manager.execute(async () => {
      await manager.execute(() => gigaSpace.write(item('beside')), { propagation: 'requires-new' });
      await manager
        .execute(() => gigaSpace.write(item('inner')).then(() => Promise.reject(new Error('half'))))
        .catch(() => {});
    });
    await expectRejection(outer, TransactionError, /rolled back: half/);
    expect(idsOf(await gigaSpace.readMultiple('Item'))).to.deep.equal(['beside']);
  });

  it('releases its entries at its timeout, and refuses later calls and its commit', async () => {
    const { gigaSpace, manager } = await open();
    await gigaSpace.write(item(1));
    const transaction = manager.begin({ timeout: 0.3 });
    const aborted = once(transaction.signal, 'abort');
    await transaction.run(() => gigaSpace.take('Item'));
    expect(await gigaSpace.read('Item', { timeout: 10_000 })).to.deep.equal(item(1));
    await aborted;
    await expectRejection(
      transaction.run(() => gigaSpace.write(item(2))),
      TransactionTimeoutError,
    );
    await expectRejection(transaction.commit(), TransactionTimeoutError, /after 0.3 s/);
  });

  it('refuses a late commit even when the event loop was blocked meanwhile', async () => {
    const { gigaSpace, manager } = await open();
    const work = async () => {
      await gigaSpace.write(item(1));
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 40);
    };
    await expectRejection(manager.execute(work, { timeout: 0.02 }), TransactionTimeoutError);
    expect(await gigaSpace.count('Item')).to.equal(0);
  });

  it('is needed for an exclusive read', async () => {
    const { gigaSpace } = await open();
    await expectRejection(gigaSpace.read('Item', { exclusive: true }), TransactionError, /needs a transaction/);
  });

  it('is not joined by a GigaSpace without a manager, which says so once', async () => {
    const { space, manager, warnings } = await open();
    const aloof = new GigaSpace({ space });
    const transaction = manager.begin();
    await transaction.run(() => aloof.write(item(1)).then(() => aloof.write(item(2))));
    await transaction.rollback();
    expect(await aloof.count('Item')).to.equal(2);
    expect(warnings()).to.have.length(1);
  });
});

describeEachStore('A waiting call', (open) => {
  const forever = { timeout: Infinity };

  it('is woken by a matching write, and each entry goes to one taker', async () => {
    const { gigaSpace } = await open();
    const query = new SQLQuery('Item', 'id > 0');
    const waiting = [
      gigaSpace.readById('Item', 0, forever),
      gigaSpace.take(query, forever),
      gigaSpace.take(query, forever),
    ];
    for (const id of [0, 1, 2]) await gigaSpace.write(item(id));
    expect(idsOf(await Promise.all(waiting))).to.have.members([0, 1, 2]);
    expect(idsOf(await gigaSpace.readMultiple('Item'))).to.deep.equal([0]);
  });

  it('is woken by a rollback and by a commit', async () => {
    const { gigaSpace, manager } = await open();
    await gigaSpace.write(item(1));
    const [taking, writing] = [manager.begin(), manager.begin()];
    await taking.run(() => gigaSpace.take('Item'));
    await writing.run(() => gigaSpace.write(item(2)));
    const waiting = [gigaSpace.takeById('Item', 1, forever), gigaSpace.write(item(2, { later: true }), forever)];
    await taking.rollback();
    await writing.commit();
    await Promise.all(waiting);
    expect(await gigaSpace.readMultiple('Item')).to.deep.equal([item(2, { later: true })]);
  });

  it('ends at its timeout, its signal or the end of its transaction, and then takes nothing', async () => {
    const { gigaSpace, manager } = await open();
    expect(await gigaSpace.take('Item', { timeout: 5 })).to.equal(undefined);
    const controller = new AbortController();
    const aborted = gigaSpace.take('Item', { ...forever, signal: controller.signal });
    controller.abort(new RangeError('enough'));
    await expectRejection(aborted, RangeError, /enough/);
    await expectRejection(
      manager.execute(() => gigaSpace.take('Item', forever), { timeout: 0.01 }),
      TransactionTimeoutError,
    );
    await gigaSpace.write(item(1));
    expect(await gigaSpace.count('Item')).to.equal(1);
  });
});
