import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import Database from 'libsql';
import { SqlDataSource } from 'spaceunit';
import { closeSpaces, idsOf, openSpace, temporaryFolder } from '../support/spaces.ts';
import { closeRollovers, newRollover, owned, totalsOf, trade, where } from './rig.ts';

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
    const file = `${temporaryFolder()}/cold.db`;
    const database = new Database(file);
    database.exec(readFileSync(new URL('format-1.sql', import.meta.url), 'utf8'));
    database.close();
    const { gigaSpace } = await openSpace();
    const rollover = newRollover(gigaSpace, owned(new SqlDataSource({ url: `sqlite:${file}` })));

    expect(await totalsOf(rollover)).to.eql({ n: 3, sum: 7.5 });
    expect(await rollover.readMultiple(where('At < ?', new Date(6)))).to.eql([
      trade('a', 101, 1.5, { Desk: 'é', At: new Date(5) }),
    ]);
    await gigaSpace.write(trade(3, 102, 40));
    expect(await totalsOf(rollover)).to.eql({ n: 3, sum: 43.5 });
    await rollover.restore(101);
    expect(await gigaSpace.readById('Trade', 2n ** 60n)).to.eql(
      trade(2n ** 60n, 101, 2, { Legs: [{ n: 1 }], Open: true }),
    );
  });
});
