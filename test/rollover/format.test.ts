import { readFileSync } from 'node:fs';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect } from 'chai';
import { RolloverError, SqlDataSource } from 'spaceunit';
import { closeSpaces, expectRejection, idsOf, openSpace, temporaryFolder } from '../support/spaces.ts';
import { closeRollovers, newRollover, owned, totalsOf, trade, where } from './rig.ts';

async function opened(format, more = '') {
  const file = `${temporaryFolder()}/cold.db`;
  const database = new DatabaseSync(file);
  database.exec(readFileSync(new URL(`format-${format}.sql`, import.meta.url), 'utf8') + more);
  database.close();
  const { gigaSpace } = await openSpace();
  return { gigaSpace, rollover: newRollover(gigaSpace, owned(new SqlDataSource({ url: `sqlite:${file}` }))) };
}

describe('The cold table', () => {
  afterEach(() => closeRollovers().finally(closeSpaces));

  it('has a row for each of two large ids that print alike', async () => {
    const { gigaSpace } = await openSpace();
    const rollover = newRollover(gigaSpace);
    const ids = [2n ** 60n, BigInt(String(2 ** 60)), 1e21, 10n ** 21n + 1n];
    await gigaSpace.writeMultiple(ids.map((id, place) => trade(id, 101, place)));
    await rollover.roll(101);
    expect(idsOf(await rollover.readMultiple(where('AsOf = 101 ORDER BY Amount')))).to.eql(ids);
  });

  it('opens in format 1, with its dates, values and columns', async () => {
    const { gigaSpace, rollover } = await opened(1);
    expect(await totalsOf(rollover)).to.eql({ n: 3, sum: 7.5 });
    expect(await rollover.readMultiple(where('At < ?', new Date(6)))).to.eql([
      trade('a', 101, 1.5, { Desk: 'é', At: new Date(5) }),
    ]);
    await gigaSpace.write(trade(3, 102, 40));
    expect(await totalsOf(rollover)).to.eql({ n: 3, sum: 43.5 });
    await rollover.roll(102);
    await gigaSpace.write(trade('a', 102, 100));
    await rollover.roll(102);
    expect(await totalsOf(rollover)).to.eql({ n: 4, sum: 143.5 });
    await rollover.restore(101);
    expect(await gigaSpace.readById('Trade', 2n ** 60n)).to.eql(
      trade(2n ** 60n, 101, 2, { Legs: [{ n: 1 }], Open: true }),
    );
    await rollover.roll(101);
    expect(await totalsOf(rollover)).to.eql({ n: 4, sum: 143.5 });
  });

  /** Format 1 keyed a whole type by the `id` of its first entry, whatever `_id` the entries had. */
  const keyedById = (id, _id) =>
    `insert into Trade_cold (_id, _date, _pending, _entry, AsOf, Amount) values ('n:${id}', '102', '',
      '["Trade",1,1,null,false,${JSON.stringify({ id, _id, AsOf: 102, Amount: 10 })},[]]', 102, 10);`;

  it('finds a row of format 1 that was keyed by another property than its entry is', async () => {
    const { gigaSpace, rollover } = await opened(1, keyedById(7, 'x'));
    await gigaSpace.write(trade(7, 102, 20, { _id: 'x' }));
    for (const move of ['roll', 'restore', 'roll', 'roll']) {
      expect(await totalsOf(rollover, where('AsOf = 102'))).to.eql({ n: 2, sum: 24 });
      await rollover[move](102);
    }
  });

  it('keeps two rows of format 1 that would be one entry in memory', async () => {
    const { rollover } = await opened(1, keyedById(7, 'x') + keyedById(8, 'x'));
    await expectRejection(rollover.restore(102), RolloverError, /another row of this date.*Declare the id property/);
    await rollover.roll(102);
    expect(await totalsOf(rollover, where('AsOf = 102'))).to.eql({ n: 3, sum: 24 });
  });

  it('opens in format 2, with an id under two dates', async () => {
    const { gigaSpace, rollover } = await opened(2);
    expect(await totalsOf(rollover)).to.eql({ n: 3, sum: 7 });
    await gigaSpace.write(trade('a', 102, 20));
    await rollover.roll(102);
    expect(await totalsOf(rollover)).to.eql({ n: 3, sum: 25 });
  });
});
