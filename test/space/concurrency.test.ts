import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect } from 'chai';
import {
  ChangeSet,
  EntryAlreadyInSpaceError,
  EntryLockedError,
  InvalidEntryError,
  PollingContainer,
  SpaceDocument,
  SQLQuery,
  TransactionConflictError,
} from 'spaceunit';
import { gate, range, useRig } from '../events/rig.ts';
import { describeEachStore, expectRejection, item } from '../support/spaces.js';

const total = (n) => new SpaceDocument('Total', { id: 'all', n });
const plusOne = (found) => total((found?.getProperty('n') ?? 0) + 1);
const totalIn = async (gigaSpace) => (await gigaSpace.readById('Total', 'all')).getProperty('n');

describeEachStore('Consumers that add one to a total', (open) => {
  const rig = useRig(open);
  const ways = {
    'read it by id': (gigaSpace) => gigaSpace.readById('Total', 'all'),
    'read it by a query': (gigaSpace) => gigaSpace.read('Total'),
    'read it exclusively': (gigaSpace) => gigaSpace.readById('Total', 'all', { exclusive: true }),
    'take it': (gigaSpace) => gigaSpace.takeById('Total', 'all'),
  };

  for (const [way, find] of Object.entries(ways)) {
    for (const exists of [true, false]) {
      it(`end at the right one if they ${way}, and it ${exists ? 'exists' : 'is missing'} at first`, async () => {
        if (exists) await rig.gigaSpace.write(total(0));
        await rig.write(range(40), (id) => ({ group: id }));
        const listener = async (_event, gigaSpace) => {
          const found = await find(gigaSpace);
          await nextTurn();
          return plusOne(found);
        };
        const exceptionHandler = exists ? undefined : () => expect.fail('A conflict is no error of the listener');
        const container = await rig.start(PollingContainer, { listener, exceptionHandler, concurrentConsumers: 4 });
        await container.idle();
        expect(await totalIn(rig.gigaSpace)).to.equal(40);
        expect(container.stats()).to.include({ processed: 40, failures: 0, parked: 0, letGo: 0 });
      });
    }
  }
});

describeEachStore('Concurrent calls', (open) => {
  it('run a transaction again after a conflict', async () => {
    const { gigaSpace, manager } = await open();
    const addOne = async () => gigaSpace.write(plusOne(await gigaSpace.readById('Total', 'all')));
    await Promise.all(range(25).map(() => manager.execute(addOne)));
    expect(await totalIn(gigaSpace)).to.equal(25);
  });

  it('end a deadlock of three by rolling one back, long before any timeout', async () => {
    const { gigaSpace, manager } = await open({ gigaSpace: { defaultWriteTimeout: 600_000 } });
    const transactions = range(3).map(() => manager.begin());
    for (const [id, transaction] of transactions.entries()) await transaction.run(() => gigaSpace.write(item(id)));
    const outcomes = await Promise.allSettled(
      transactions.map((transaction, id) =>
        transaction.run(() => gigaSpace.write(item((id + 1) % 3))).then(() => transaction.commit()),
      ),
    );
    const errors = outcomes.flatMap(({ reason }) => reason ?? []);
    expect(errors).to.have.length(1);
    expect(errors[0]).to.be.instanceOf(TransactionConflictError);
  });

  it('wait in a transaction for an entry that another is updating, and never report it missing', async () => {
    const { gigaSpace, manager } = await open({ gigaSpace: { defaultWriteTimeout: 300 } });
    await gigaSpace.write(total(1));
    const updater = manager.begin();
    await updater.run(() => gigaSpace.write(total(2)));
    await expectRejection(
      manager.execute(() => gigaSpace.read('Total')),
      EntryLockedError,
    );
    const begun = gate();
    const reading = manager.execute(() => (begun.open(), totalIn(gigaSpace)));
    await begun.opened;
    await updater.commit();
    expect(await reading).to.equal(2);
  });

  it('see outside a transaction the committed version of an entry that is taken and written again', async () => {
    const { gigaSpace, manager } = await open();
    await gigaSpace.write(total(1));
    await manager.begin().run(async () => gigaSpace.write(plusOne(await gigaSpace.take('Total'))));
    expect(await totalIn(gigaSpace)).to.equal(1);
    expect(await gigaSpace.aggregate('Total', { n: { sum: 'n' } })).to.deep.equal({ n: 1 });
  });

  it('count with one call, which creates the counter', async () => {
    const { gigaSpace, manager } = await open();
    const count = (template) => gigaSpace.change(template, new ChangeSet().increment('n'), { upsert: true });
    const byQuery = () => count(new SQLQuery('Total', 'id = ?', 'all'));
    const changed = await Promise.all(range(10).flatMap(() => [count(total(undefined)), manager.execute(byQuery)]));
    expect(new Set(changed)).to.deep.equal(new Set([1]));
    expect(await gigaSpace.readMultiple('Total')).to.deep.equal([total(20)]);
  });

  it('create nothing from a template without an id, or in the place of an entry that does not match', async () => {
    const { gigaSpace } = await open();
    const count = (template) => gigaSpace.change(template, new ChangeSet().increment('n'), { upsert: true });
    await expectRejection(count('Total'), InvalidEntryError, /has no value/);
    await gigaSpace.write(total(5));
    await expectRejection(count(total(1)), EntryAlreadyInSpaceError);
    expect(await gigaSpace.readMultiple('Total')).to.deep.equal([total(5)]);
  });
});
