import { expect } from 'chai';
import fc from 'fast-check';
import {
  ArchivePollingContainer,
  ChangeSet,
  SpaceDocument,
  SpaceFullError,
  SQLQuery,
  UniqueConstraintError,
} from 'spaceunit';
import { closeSpaces, expectRejection, idsOf, item, openSpace, temporaryFolder } from '../support/spaces.js';

const range = (length, make) => Array.from({ length }, (_, id) => make(id));
const where = (clause, ...parameters) => new SQLQuery('Item', clause, ...parameters);
const evicting = (options = {}) => openSpace({ dataDir: temporaryFolder(), evictsAtOnce: true, ...options });
const collect = async (iterator, entries = []) => {
  for await (const entry of iterator) entries.push(entry);
  return entries;
};
const until = async (condition) => {
  while (!(await condition())) await new Promise((resolve) => setTimeout(resolve, 5));
};

describe('Entries that are only on disk', () => {
  afterEach(closeSpaces);

  it('give the answers that memory gives, whatever has been asked and changed before', async () => {
    const DAY = Date.UTC(2026, 0, 1);
    const number = fc.integer({ min: 0, max: 12 });
    const time = number.chain((hours) => {
      const date = new Date(DAY + hours * 3_600_000);
      return fc.constantFrom(date, date.getTime(), date.toISOString(), date.toISOString().replace('Z', '+02:00'));
    });
    const value = fc.oneof(number, time, fc.constantFrom(null, undefined, true, '', 'b', 'b'.repeat(200), {}));
    const id = fc.integer({ min: 0, max: 60 });
    const entry = fc.record({
      id,
      n: number,
      at: time,
      iso: time.map((one) => (typeof one === 'string' ? one : new Date(one).toJSON())),
      any: value,
      deep: fc.record({ n: number }),
    });
    const operator = fc.constantFrom('=', '<>', '<', '>=');
    const test = fc.oneof(
      fc.tuple(fc.constantFrom('n', 'id', 'deep.n'), operator, number),
      fc.tuple(fc.constantFrom('at', 'iso'), operator, time),
      fc.tuple(fc.constantFrom('any', 'none'), operator, fc.oneof(number, time, fc.constant('b'))),
    );
    const query = fc.oneof(
      fc.constantFrom([''], ['any IS NULL'], ["any LIKE 'b%'"], ['id IN (1, 2, 30)']),
      test.map(([path, operator, operand]) => [`${path} ${operator} ?`, operand]),
      fc
        .tuple(test, fc.constantFrom('AND', 'OR'), test)
        .map(([a, joint, b]) => [`${a[0]} ${a[1]} ? ${joint} ${b[0]} ${b[1]} ?`, a[2], b[2]]),
    );
    const order = fc.constantFrom(
      '',
      ' ORDER BY n DESC, id',
      ' ORDER BY at, id',
      ' ORDER BY iso DESC, id',
      ' ORDER BY any DESC NULLS FIRST, id',
      ' ORDER BY any NULLS LAST, id',
      ' GROUP BY n',
      ' GROUP BY n ORDER BY id',
    );
    const max = fc.integer({ min: 1, max: 20 });
    const ask = (arbitrary, call) => fc.tuple(query, order, max, arbitrary).map((given) => ({ given, call }));
    const asked = ([[clause, ...operands], order]) => where(clause + order, ...operands);
    const plain = ([[clause, ...operands]]) => where(clause, ...operands);
    const step = fc.oneof(
      ask(fc.array(entry, { maxLength: 30 }), (space, given) =>
        space.writeMultiple(given[3].map((one) => item(one.id, one))).then(() => {}),
      ),
      ask(id, (space, given) => space.takeById('Item', given[3])),
      ask(id, (space, given) => space.readMultiple(asked(given), { max: given[2] })),
      ask(id, (space, given) => space.takeMultiple(asked(given), { max: Math.ceil(given[2] / 4) })),
      ask(id, (space, given) => space.count(asked(given))),
      ask(id, (space, given) => collect(space.iterator(asked(given)))),
      ask(id, (space, given) => space.aggregate(plain(given), { total: { sum: 'n' } })),
      ask(number, (space, given) => space.change(plain(given), new ChangeSet().set('n', given[3]))),
    );
    const outcomeOf = (promise) => promise.catch((error) => error.name);

    await fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 150, maxLength: 150 }), async (steps) => {
        const types = [{ typeName: 'Item', idProperty: 'id', fifo: 'all' }];
        const [memory, disk] = [await openSpace({ types }), await evicting({ types })];
        for (const { given, call } of steps) {
          const expected = await outcomeOf(call(memory.gigaSpace, given));
          expect(await outcomeOf(call(disk.gigaSpace, given)), JSON.stringify(given)).to.deep.equal(expected);
        }
        await until(() => disk.space.onlyOnDisk.entries === memory.space.size);
        await closeSpaces();
      }),
      { seed: 21, numRuns: Number(process.env.RUNS ?? 6), endOnFailure: true },
    );
  });

  it('are each taken once, and in order within a group, by takers that compete', async () => {
    const { gigaSpace, manager } = await evicting({ types: [{ typeName: 'Item', fifoGroupingProperty: 'group' }] });
    await gigaSpace.writeMultiple(range(300, (id) => item(id, { group: id < 150 ? 0 : id % 7 })));
    const taken = [];
    const taker = async (number) => {
      for (let round = number; taken.length < 300; round++) {
        const transaction = manager.begin();
        const batch = await transaction.run(() =>
          gigaSpace.takeMultiple('Item', { max: 11, fifoGrouping: true, timeout: 20 }),
        );
        if (round % 4 > 0) taken.push(...batch.map(({ properties }) => properties));
        await (round % 4 > 0 ? transaction.commit() : transaction.rollback());
      }
    };
    await Promise.all(range(4, taker));
    const idsIn = (entries, group) => entries.filter((one) => one.group === group).map(({ id }) => id);
    const inOrder = taken.toSorted((a, b) => a.id - b.id);
    expect(idsOf(inOrder)).to.deep.equal(range(300, (id) => id));
    for (let group = 0; group < 7; group++) expect(idsIn(taken, group)).to.deep.equal(idsIn(inOrder, group));
  });

  it('are met once by an iterator, although they are updated meanwhile', async () => {
    const { gigaSpace } = await evicting();
    await gigaSpace.writeMultiple(range(10_020, item));
    const met = [];
    for await (const { properties } of gigaSpace.iterator('Item')) {
      if (met.push(properties.id) > 1) continue;
      await gigaSpace.writeMultiple([item(0, { again: true }), item(10_010, { again: true }), item(20_000)]);
    }
    expect(met).to.deep.equal(range(10_020, (id) => id));
  });

  it('are taken as they are now, although their segment was fetched before they changed', async () => {
    const { gigaSpace, space } = await evicting();
    // Lines of this length fill a segment by the twenty.
    await gigaSpace.writeMultiple(range(100, (id) => item(id, { n: 0, text: 'x'.repeat(100_000) })));
    await until(() => space.onlyOnDisk.entries === 100);
    const first = await gigaSpace.takeMultiple('Item', { max: 30 });
    await gigaSpace.takeById('Item', 50);
    await gigaSpace.write(item(51, { n: 1 }));
    const rest = await gigaSpace.takeMultiple('Item');
    expect(idsOf([...first, ...rest])).to.have.members(range(100, (id) => id).filter((id) => id !== 50));
    expect(idsOf(rest.filter(({ properties }) => properties.n === 1))).to.deep.equal([51]);
  });

  it('let other work run during a long query, and end it at its signal', async () => {
    const { gigaSpace } = await evicting();
    await gigaSpace.writeMultiple(range(2000, (id) => item(id, { text: 'a' })));
    const controller = new AbortController();
    const reading = gigaSpace.readMultiple(where("text LIKE '%b'"), { signal: controller.signal });
    setImmediate(() => controller.abort(new RangeError('enough')));
    await expectRejection(reading, RangeError, /enough/);
  });

  it('are found by a dynamic template once they are due', async () => {
    const { gigaSpace, space, logger } = await evicting();
    await gigaSpace.writeMultiple(range(100, (id) => item(id, { hold: { until: id } })));
    let now = 0;
    const stored = [];
    const archive = (entries) => void stored.push(...idsOf(entries));
    const container = new ArchivePollingContainer({
      gigaSpace,
      logger,
      archiveHandler: { supportsBatchArchiving: () => true, archive },
      dynamicTemplate: () => where('hold.until < ?', now),
    });
    await container.start();
    for (now of [30, 100]) {
      await until(() => space.size === 100 - now);
      expect(stored.toSorted((a, b) => a - b)).to.deep.equal(range(now, (id) => id));
    }
    await container.stop();
  });

  it('keep their unique values from others, also for an index that is declared later', async () => {
    const dataDir = temporaryFolder();
    const before = await evicting({ dataDir });
    await before.gigaSpace.writeMultiple(range(40, (id) => item(id, { mail: `m${id}`, team: id % 39 })));
    await before.space.destroy();

    const { gigaSpace } = await evicting({ dataDir });
    const declare = async (path) =>
      gigaSpace
        .getTypeManager()
        .registerTypeDescriptor({ typeName: 'Item', indexes: [{ paths: [path], unique: true }] });
    await expectRejection(declare('team'), UniqueConstraintError, /same team/);
    await declare('mail');
    await expectRejection(gigaSpace.write(item(50, { mail: 'm7' })), UniqueConstraintError, /as Item 7/);
    await gigaSpace.write(item(7, { mail: 'm7', team: 1 }));
    await gigaSpace.takeById('Item', 8);
    await gigaSpace.write(item(50, { mail: 'm8' }));
  });

  it('end with their leases, and are then removed from the disk', async () => {
    const dataDir = temporaryFolder();
    const { gigaSpace, space } = await evicting({ dataDir });
    await gigaSpace.writeMultiple(range(20, item));
    const leases = await gigaSpace.writeMultiple(
      range(100, (id) => item(100 + id)),
      { lease: 200 },
    );
    await until(() => Date.now() > leases.at(-1).expiresAt);
    expect(await gigaSpace.count('Item')).to.equal(20);
    expect(await gigaSpace.readById('Item', 199)).to.equal(undefined);
    expect(await gigaSpace.write(item(198))).to.include({ version: 1 });
    await space.destroy();

    const after = await evicting({ dataDir });
    expect((await after.space.ledger())[0]).to.include({ written: 121, waiting: 21, expired: 100 });
  });

  it('count against a capacity that is given, and in the size', async () => {
    const { gigaSpace, space } = await evicting({ capacityBytes: 50_000 });
    const large = (id) => new SpaceDocument('Item', { id, text: 'x'.repeat(5000) });
    let written = 0;
    const fill = async () => {
      for (; ; written++) await gigaSpace.write(large(written), { timeout: 0 });
    };
    await expectRejection(fill(), SpaceFullError, /its capacity-bytes/);
    expect([space.size, space.onlyOnDisk.entries]).to.deep.equal([written, written]);
    expect(space.onlyOnDisk.bytes).to.be.within(35_000, 50_000);
    const larger = item(0, { text: 'x'.repeat(20_000) });
    await expectRejection(gigaSpace.write(larger, { timeout: 20 }), SpaceFullError, /after waiting 20 ms/);
    await gigaSpace.clear('Item');
    expect(space.onlyOnDisk).to.deep.equal({ entries: 0, bytes: 0 });
  });
});
