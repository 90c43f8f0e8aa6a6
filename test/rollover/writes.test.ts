import { setImmediate, setTimeout } from 'node:timers/promises';
import { expect } from 'chai';
import { ChangeSet, RolloverError } from 'spaceunit';
import { describeEachStore, expectRejection } from '../support/spaces.ts';
import { closeRollovers, newRollover, range, totalsOf, trade, tradesOf, where } from './rig.ts';

describeEachStore('writes around a roll', (openSpace, kind) => {
  afterEach(closeRollovers);

  async function filled(options) {
    const opened = await openSpace();
    await opened.gigaSpace.writeMultiple(tradesOf([101, 102], 30));
    return { ...opened, rollover: newRollover(opened.gigaSpace, undefined, options) };
  }

  for (const step of ['checking', 'switching', 'freeing']) {
    it(`keeps a write, an update, a new date and a take that come while it is ${step}`, async () => {
      const { gigaSpace, rollover } = await filled();
      const edits = rollover.at(step, () =>
        Promise.all([
          gigaSpace.write(trade('new', 101, 1000)),
          gigaSpace.write(trade('101-1', 101, 101)),
          gigaSpace.write(trade('101-2', 102, 2)),
          gigaSpace.takeById('Trade', '101-3'),
        ]),
      );
      const seen = edits.then(() => totalsOf(rollover, where('AsOf = 101')));
      await rollover.roll(101);
      // Over a socket the take may come too late, and find nothing.
      const left = (await edits)[3] || kind !== 'on Valkey' ? 0 : 1;
      // So may the new date, which then makes a second entry.
      const twin =
        step === 'freeing' && kind === 'on Valkey' ? await rollover.count(where("id = '101-2' AND AsOf = 101")) : 0;
      const expected = { n: 29 + left + twin, sum: 435 + 1000 + 100 - 2 - 3 + 3 * left + 2 * twin };
      expect(await seen).to.eql(expected);
      expect(await totalsOf(rollover, where('AsOf = 101'))).to.eql(expected);
      expect(await totalsOf(rollover)).to.eql({ n: 60 + left + twin, sum: 870 + 1100 - 3 + 3 * left + 2 * twin });
      expect(await gigaSpace.count(where('AsOf = 101'))).to.equal(0);
    });
  }

  it('counts a late write once, before and after the next roll takes it along', async () => {
    const { gigaSpace, rollover } = await filled();
    await rollover.roll(101);
    await gigaSpace.writeMultiple([trade('late', 101, 1000), trade('101-29', 101, 0)]);
    for (const moved of [2, 0]) {
      expect(await totalsOf(rollover)).to.eql({ n: 61, sum: 870 + 1000 - 29 });
      expect(await rollover.readMultiple(where('AsOf = 101 AND Amount = 29'))).to.eql([]);
      expect(await rollover.roll(101)).to.eql({ date: 101, entries: moved });
    }
  });

  it('keeps a cold entry whose id is written under another date', async () => {
    const { gigaSpace, rollover } = await filled();
    await rollover.roll(101);
    await gigaSpace.write(trade('101-5', 102, 5));
    expect(await rollover.count(where('AsOf = 101'))).to.equal(30);
    await gigaSpace.write(trade('101-6', 101, 6));
    await gigaSpace.change(where("id = '101-6'"), new ChangeSet().set('AsOf', 102));
    for (const date of [102, 101, 102]) {
      const rows = await rollover.aggregate('Trade', { n: { count: '*' } }, { groupBy: ['AsOf'] });
      expect(rows).to.have.deep.members([
        { AsOf: 101, n: 30 },
        { AsOf: 102, n: 32 },
      ]);
      await rollover.roll(date);
    }
  });

  it('restores no date while memory has one of its ids under another, and loses nothing by that', async () => {
    const { gigaSpace, rollover } = await filled();
    await rollover.roll(101);
    await gigaSpace.write(trade('101-5', 102, 1000));
    await expectRejection(rollover.restore(101), RolloverError, /101-5.* under date 102.*Roll that date/);
    await rollover.roll(101);
    expect(await totalsOf(rollover)).to.eql({ n: 61, sum: 1870 });
    await rollover.roll(102);
    expect(await rollover.restore(101)).to.eql({ date: 101, entries: 30 });
    expect(await totalsOf(rollover)).to.eql({ n: 61, sum: 1870 });
  });

  for (const order of [
    [101, 102],
    [102, 101],
  ]) {
    it(`keeps the rows of a restored date whose ids are used again, when ${order.join(' is rolled before ')}`, async () => {
      const { gigaSpace, rollover } = await filled();
      await rollover.roll(101);
      await rollover.restore(101);
      await gigaSpace.takeById('Trade', '101-5');
      await gigaSpace.writeMultiple(range(10).map((n) => trade(`101-${n}`, 102, 1000)));
      for (const date of order) await rollover.roll(date);
      const totals = () => Promise.all([101, 102].map((date) => totalsOf(rollover, where(`AsOf = ${date}`))));
      const expected = [
        { n: 29, sum: 430 },
        { n: 40, sum: 10_435 },
      ];
      expect(await totals()).to.eql(expected);
      expect(await rollover.restore(101)).to.eql({ date: 101, entries: 29 });
      await rollover.roll(101);
      expect(await totals()).to.eql(expected);
    });
  }

  it('counts a whole date once when it is written again', async () => {
    const { gigaSpace } = await openSpace();
    const rollover = newRollover(gigaSpace, undefined, { batchSize: 500 });
    await gigaSpace.writeMultiple(tradesOf([101], 1200));
    await rollover.roll(101);
    await gigaSpace.writeMultiple(range(1100).map((n) => trade(`101-${n}`, 101, 0)));
    expect(await totalsOf(rollover)).to.eql({ n: 1200, sum: 114_950 });
    const [top] = await rollover.readMultiple(where('Amount < 1150 ORDER BY Amount DESC'), { max: 1 });
    expect(top.properties.Amount).to.equal(1149);
  });

  it('leaves an entry that a transaction holds in memory, says so, and takes it with the next roll', async () => {
    const { gigaSpace, manager, rollover } = await filled({ timeout: 1000 });
    const transaction = manager.begin();
    await transaction.run(() => gigaSpace.write(trade('101-7', 101, 107)));
    await expectRejection(rollover.roll(101), RolloverError, /Transactions hold/);
    expect(rollover.stats().lastError).to.match(/date 101 of Trade did not finish/);
    expect(await totalsOf(rollover)).to.eql({ n: 60, sum: 870 });
    await transaction.commit();
    expect(await rollover.roll(101)).to.eql({ date: 101, entries: 1 });
    expect(await totalsOf(rollover)).to.eql({ n: 60, sum: 970 });
    expect(rollover.stats()).to.include({ lastError: undefined, rolling: undefined });
  });

  it('sees every id once while entries are rewritten, and dates are rolled and restored', async () => {
    const { gigaSpace, rollover } = await filled({ batchSize: 4 });
    const state = { isMoving: true };
    const move = async () => {
      for (const verb of ['roll', 'roll', 'restore', 'roll']) for (const date of [101, 102]) await rollover[verb](date);
    };
    const rewrite = async () => {
      for (let turn = 0; state.isMoving; turn++) {
        const n = (turn * 7) % 30;
        await gigaSpace.write(trade(`${101 + (turn % 2)}-${n}`, 101 + (turn % 2), n));
        await setTimeout(3);
      }
    };
    const ask = async () => {
      while (state.isMoving) {
        expect(await totalsOf(rollover)).to.eql({ n: 60, sum: 870 });
        expect(await rollover.readMultiple(where('Amount < 10'))).to.have.length(20);
        await setImmediate();
      }
    };
    await Promise.all([move().finally(() => (state.isMoving = false)), rewrite(), ask(), ask()]);
  });

  if (kind !== 'on Valkey') {
    it('answers exactly while a date that is too large to read in one go is freed and rewritten', async () => {
      const { gigaSpace } = await openSpace();
      await gigaSpace.writeMultiple(tradesOf([101], 7000));
      const rollover = newRollover(gigaSpace, undefined, { batchSize: 200 });
      const state = { isOver: false };
      const freeing = rollover.at('freeing', () => {});
      const roll = rollover.roll(101).finally(() => (state.isOver = true));
      await freeing;
      // From both ends, so that some have been freed already, and some change before their turn.
      let edits = 0;
      do {
        await gigaSpace.write(trade(`101-${edits}`, 101, -1));
        await gigaSpace.write(trade(`101-${6999 - edits++}`, 101, -1));
        expect(await totalsOf(rollover, where('Amount < 0'))).to.eql({ n: 2 * edits, sum: -2 * edits });
        expect(await rollover.count(where('Amount >= 0'))).to.equal(7000 - 2 * edits);
      } while (!state.isOver && edits < 100);
      await roll;
      await rollover.roll(101);
      expect(await gigaSpace.count('Trade')).to.equal(0);
      expect(await rollover.count('Trade')).to.equal(7000);
    });
  }

  it('makes room in a space that is full', async () => {
    const { gigaSpace, space } = await openSpace({ capacity: 20 });
    await gigaSpace.writeMultiple(tradesOf([101, 102], 10));
    expect(await newRollover(gigaSpace).roll(101)).to.eql({ date: 101, entries: 10 });
    if (kind !== 'on Valkey') expect(space.size).to.equal(10);
    await gigaSpace.write(trade('next', 103), { timeout: 0 });
  });

  it('restores a date with its late writes, and forgets what is taken from it afterwards', async () => {
    const { gigaSpace, rollover } = await filled({ keep: 1 });
    await rollover.roll(101);
    await gigaSpace.write(trade('101-1', 101, 101));
    expect(await rollover.restore('101')).to.eql({ date: 101, entries: 29 });
    expect(await totalsOf(gigaSpace)).to.eql({ n: 60, sum: 970 });
    expect(rollover.stats().coldDates).to.eql([]);
    await gigaSpace.takeById('Trade', '101-2');
    expect(await rollover.roll()).to.eql([]);
    expect(await rollover.roll(101)).to.eql({ date: 101, entries: 29 });
    expect(await totalsOf(rollover)).to.eql({ n: 59, sum: 968 });
  });
});
