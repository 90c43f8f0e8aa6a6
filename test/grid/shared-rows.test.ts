import { expect } from 'chai';
import { GigaSpace, PersistentSpace, SQLQuery } from 'spaceunit';
import { item } from '../support/spaces.js';
import { recordingLogger } from '../support/unit.js';
import { gate, until, useGrid } from './rig.ts';

/** As a database does, which leaves the other columns alone. */
const changedIn = ({ properties, changed = Object.keys(properties) }) =>
  Object.fromEntries(changed.map((name) => [name, properties[name]]));

describe('Write-behind of a row that two senders meet at', () => {
  const rig = useGrid();
  const types = [{ typeName: 'Item', idProperty: 'id', routingProperty: 'key' }];
  const under = (key) => new SQLQuery('Item', 'id = 1 AND key = ?', key);

  /** `before` comes ahead of each change that is stored. */
  async function open(before = async (_change) => {}, writeBehind = {}) {
    const [rows, removals, stored] = [new Map(), [], []];
    const syncEndpoint = {
      async synchronize(changes) {
        for (const change of changes) {
          await before(change);
          stored.push(change.properties.n);
          if (change.operation !== 'remove') rows.set(change.id, { ...rows.get(change.id), ...changedIn(change) });
          else if (rows.delete(change.id)) removals.push(change.id);
        }
      },
    };
    const terms = { name: rig.name, grid: rig.server.url, partitions: 2, types, syncEndpoint, writeBehind };
    const spaces = [1, 2].map((instance) => new PersistentSpace({ ...terms, instance, logger: recordingLogger() }));
    for (const space of spaces) await rig.own(space, () => space.destroy()).open();
    async function writtenBehind() {
      for (const space of [...spaces, ...spaces]) await space.writeBehind.idle();
    }
    return { rows, removals, stored, spaces, writtenBehind, all: new GigaSpace({ space: spaces[0], clustered: true }) };
  }

  for (const [taken, left] of [
    [0, 1],
    [1, 0],
  ]) {
    it(`gives the row to the entry that is left when the ${taken ? 'newer' : 'older'} one is taken`, async () => {
      const { all, rows, removals, writtenBehind } = await open();
      for (const key of [0, 1]) await all.write(item(1, { key })).then(writtenBehind);
      await all.take(under(taken)).then(writtenBehind);
      expect([rows.get(1), removals]).to.eql([{ id: 1, key: left }, []]);
      await all.take(under(left)).then(writtenBehind);
      expect(rows.size).to.equal(0);
    });
  }

  it('has the row of an entry that has moved, though its removal is stored last', async () => {
    const [reached, released] = [gate(), gate()];
    const { all, rows, spaces, writtenBehind } = await open(async ({ operation }) => {
      if (operation !== 'remove') return;
      reached.open();
      await released.opened;
    });
    await all.write(item(1, { key: 0 })).then(writtenBehind);
    const entry = await all.take(under(0));
    await reached.opened;
    await all.write(entry.setProperty('key', 1));
    await spaces[1].writeBehind.idle();
    released.open();
    await writtenBehind();
    expect(rows.get(1)).to.eql({ id: 1, key: 1 });
  });

  it('deletes the row if the other entry goes while the removal is being held back', async () => {
    const [reached, released] = [gate(), gate()];
    const { all, rows, spaces, writtenBehind } = await open(async ({ properties }) => {
      if (properties.key !== 0) return;
      reached.open();
      await released.opened;
    });
    await spaces[0].writeBehind.stop();
    await all.writeMultiple([item(1, { key: 0 }), item(1, { key: 1 })]);
    await all.take(under(0));
    await spaces[0].writeBehind.start();
    await reached.opened;
    await all.take(under(1));
    await spaces[1].writeBehind.idle();
    released.open();
    await writtenBehind();
    expect(rows.size).to.equal(0);
  });

  it('has the newest version after a batch that was given up has been stored late', async () => {
    const released = gate();
    let calls = 0;
    const { all, rows, stored } = await open(async () => calls++ === 0 && released.opened, { txTimeout: 1 });
    await all.write(item(1, { key: 0, n: 1 }));
    await until(() => calls > 0);
    await all.write(item(1, { key: 0, n: 2 }));
    await until(() => rows.get(1)?.n === 2);
    released.open();
    await until(() => stored.lastIndexOf(1) > stored.indexOf(2) && stored.at(-1) === 2);
    expect(rows.get(1)).to.eql({ id: 1, key: 0, n: 2 });
  });

  for (const isTakenAtOnce of [true, false]) {
    it(`has no row after a late batch for an entry taken ${isTakenAtOnce ? 'before' : 'after'} it was given up`, async () => {
      const released = gate();
      let calls = 0;
      const { all, rows, stored, removals } = await open(async () => calls++ === 0 && released.opened, {
        txTimeout: 1,
      });
      await all.write(item(1, { key: 0, n: 1 }));
      await until(() => calls > 0);
      if (!isTakenAtOnce) await until(() => rows.has(1));
      await all.take(under(0));
      await until(() => stored.length > 0 && !rows.has(1));
      const earlier = removals.length;
      released.open();
      await until(() => removals.length > earlier);
      expect(rows.size).to.equal(0);
    });
  }

  it('keeps the last row of an entry whose lease ended before a late batch', async () => {
    const released = gate();
    let calls = 0;
    const { all, rows, stored } = await open(async () => calls++ === 0 && released.opened, { txTimeout: 1 });
    await all.write(item(1, { key: 0, n: 1 }));
    await until(() => calls > 0);
    await all.write(item(1, { key: 0, n: 2 }), { lease: 50 });
    await until(async () => rows.get(1)?.n === 2 && (await all.count('Item')) === 0);
    released.open();
    await until(() => stored.lastIndexOf(1) > stored.indexOf(2) && stored.at(-1) === 2);
    expect(rows.get(1)).to.eql({ id: 1, key: 0, n: 2 });
  });
});
