import { expect } from 'chai';
import { ChangeSet } from 'spaceunit';
import { closeSpaces, describeEachStore, openSpace, temporaryFolder } from '../support/spaces.ts';
import { closeRollovers, newRollover, newSqlite, trade, where } from './rig.ts';

const amountsIn = async (rollover) =>
  (await rollover.readMultiple(where('Amount > 0 ORDER BY Amount'))).map(({ properties }) => properties.Amount);

describeEachStore('an entry that leaves a rolled date', (open) => {
  afterEach(closeRollovers);

  for (const [kind, first, second] of [
    ['integers', 101, 102],
    ['Dates', new Date('2026-01-01T23:59:59Z'), new Date('2026-01-02T00:00:00Z')],
    ['text', '2026-01-01T10:00:00Z', '2026-01-02'],
  ]) {
    describe(`where dates are ${kind as string}`, () => {
      let gigaSpace, rollover;
      beforeEach(async () => {
        ({ gigaSpace } = await open());
        rollover = newRollover(gigaSpace);
        await gigaSpace.writeMultiple([1, 2, 3].map((n) => trade(n, first, n)));
        await rollover.roll(first);
      });

      it('does not uncover the cold version, and has its row deleted by the next roll', async () => {
        await gigaSpace.writeMultiple([trade(1, first, 10), trade(2, first, 20)]);
        await gigaSpace.takeMultiple('Trade');
        expect([await amountsIn(rollover), await rollover.count('Trade')]).to.eql([[3], 1]);
        await gigaSpace.write(trade(2, first, 200));
        expect(await amountsIn(rollover)).to.eql([3, 200]);
        await rollover.roll();
        expect(await amountsIn(rollover)).to.eql([3, 200]);
        await gigaSpace.write(trade(3, first, 30)).then(() => gigaSpace.takeById('Trade', 3));
        expect(await rollover.roll()).to.have.length(1);
        expect(await rollover.roll()).to.eql([]);
        expect(await amountsIn(rollover)).to.eql([200]);
      });

      it('keeps its restored row if it is replaced, though the replacement leaves too', async () => {
        await rollover.restore(first);
        await gigaSpace.writeMultiple([trade(1, second, 10), trade(2, second, 20)]);
        await gigaSpace.takeMultiple('Trade');
        await gigaSpace.write(trade(2, second, 200));
        // This one was taken, so it stays deleted however often another date uses its id.
        for (const amount of [30, 300]) await gigaSpace.write(trade(3, second, amount));
        await rollover.roll(first);
        expect(await amountsIn(rollover)).to.eql([1, 2, 200, 300]);
      });
    });
  }

  async function rolled() {
    const opened = await open();
    const rollover = newRollover(opened.gigaSpace);
    await opened.gigaSpace.writeMultiple([1, 2].map((n) => trade(n, 101, n)));
    await rollover.roll(101);
    return { ...opened, rollover };
  }

  it('is not restored after a take in a transaction, and stays after one that is rolled back', async () => {
    const { gigaSpace, manager, rollover } = await rolled();
    await gigaSpace.writeMultiple([trade(1, 101, 10), trade(2, 101, 20)]);
    for (const [id, end] of [
      [1, 'commit'],
      [2, 'rollback'],
    ]) {
      const transaction = manager.begin();
      await transaction.run(() => gigaSpace.take(where('id = ?', id)));
      await transaction[end]();
    }
    await rollover.restore(101);
    expect(await amountsIn(gigaSpace)).to.eql([20]);
  });

  it('is gone if it is taken after it has come back to its restored date', async () => {
    const { gigaSpace, rollover } = await rolled();
    await rollover.restore(101);
    for (const date of [102, 101]) await gigaSpace.change(where('id = 1'), new ChangeSet().set('AsOf', date));
    await gigaSpace.takeById('Trade', 1);
    await rollover.roll(101);
    expect(await amountsIn(rollover)).to.eql([2]);
  });

  it('keeps its restored row if it is replaced while its date is rolled again', async () => {
    const { gigaSpace, rollover } = await rolled();
    await rollover.restore(101);
    const replaced = rollover.at('freeing', () => gigaSpace.write(trade(1, 102, 10)));
    await Promise.all([rollover.roll(101), replaced]);
    expect(await amountsIn(rollover)).to.eql([1, 2, 10]);
  });
});

describe('an entry that leaves a rolled date in a data directory', () => {
  afterEach(() => closeRollovers().then(closeSpaces));

  it('is remembered through restarts, also from a run without the roll-over', async () => {
    const [dataDir, database] = [temporaryFolder(), newSqlite()];
    async function run(work) {
      const { gigaSpace, space } = await openSpace({ dataDir });
      await work(gigaSpace);
      await space.destroy();
    }
    await run(async (gigaSpace) => {
      const rollover = newRollover(gigaSpace, database);
      await gigaSpace.writeMultiple([trade(1, 101, 1), trade(2, 102, 2)]);
      for (const date of [101, 102]) await rollover.roll(date);
      await rollover.restore(102);
    });
    await run(async (gigaSpace) => {
      await gigaSpace.writeMultiple([trade(1, 101, 10), trade(2, 103, 20)]);
      await gigaSpace.takeMultiple('Trade');
      expect(gigaSpace.space.size).to.equal(0);
    });
    await run(async (gigaSpace) => {
      const rollover = newRollover(gigaSpace, database);
      expect(await amountsIn(rollover)).to.eql([]);
      await rollover.roll(102);
      expect(await amountsIn(rollover)).to.eql([2]);
    });
  });
});
