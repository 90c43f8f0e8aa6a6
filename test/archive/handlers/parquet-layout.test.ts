import { readdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { ParquetArchiveOperationHandler, SetupError } from 'spaceunit';
import { recordingLogger } from '../../support/unit.ts';
import { dataFiles, useReaders, withoutOwnColumns } from './parquet-support.ts';
import { archive, failureOf, rejectionOf, version } from './support.ts';

const LONG = 2n ** 60n + 1n;
const NO_VALUE = '__HIVE_DEFAULT_PARTITION__';
const event = (properties) => version('Event', properties);

describe('a Parquet data set', () => {
  const readers = useReaders();
  let url, folder, handler;

  async function restart(options = {}) {
    await handler?.destroy();
    handler = new ParquetArchiveOperationHandler({ url, ...options });
  }

  /** Both readers must agree. */
  async function read(from = folder) {
    const rows = (await readers.latest(from)).toSorted((a, b) => a.id - b.id);
    expect((await readers.pyarrow(from)).rows.map(withoutOwnColumns)).to.have.deep.members(rows);
    return rows;
  }

  const foldersOf = () => [...new Set(dataFiles(folder).map((path) => dirname(path)))];

  beforeEach(() => {
    url = readers.newFolder();
    folder = join(url, 'Event');
    return restart();
  });
  afterEach(() => handler.destroy());

  it('has typed columns, and the id and the stamp of every row', async () => {
    const row = {
      id: 'a',
      count: 1,
      long: LONG,
      price: 0.5,
      paid: true,
      at: new Date(1),
      raw: Buffer.of(255),
      tags: [1],
    };
    await archive(handler, event(row), event({ id: 2 }));
    const { types, rows } = await readers.pyarrow(folder);
    expect(types).to.eql({
      ...{ id: 'string', count: 'int64', long: 'int64', price: 'double', paid: 'bool', at: 'timestamp[ms, tz=UTC]' },
      ...{ raw: 'binary', tags: 'string', _spaceunit_id: 'string', _spaceunit_stamp: 'int64' },
    });
    expect(rows.map((one) => one._spaceunit_id)).to.eql(['"a"', '2']);
    expect(rows[1]._spaceunit_stamp).to.be.above(rows[0]._spaceunit_stamp);
    expect(readdirSync(folder)).to.have.length(1);
  });

  it('is compressed, and whole across row groups', async () => {
    const text = (id) => `${id} ${'again and '.repeat(20)}`;
    await handler.archive(
      Array.from({ length: 70_000 }, (_, id) => event({ id, text: text(id), odd: id % 2 ? id : null })),
    );
    const [file] = dataFiles(folder);
    expect(statSync(join(folder, file)).size).to.be.below(70_000 * 60);
    const sql = `SELECT count(*) AS n FROM '${folder}/*.parquet'
      WHERE text = id || ' ' || repeat('again and ', 20) AND odd IS NOT DISTINCT FROM if(id % 2 = 1, id, NULL)`;
    expect((await readers.duckdb(sql)).rows).to.eql([{ n: 70_000 }]);
  });

  it('keeps the doubles that are easily lost', async () => {
    const rows = [NaN, Infinity, -Infinity, 1e300, ...Array(50).fill([0, -0]).flat()].map((v, id) => ({ id, v }));
    await archive(handler, ...rows.map(event));
    expect(await read()).to.eql(rows);
  });

  for (const [values, type, expected = values] of [
    [[1, 2.5, 2 ** 53 - 1], 'double'],
    [[1, LONG, -LONG], 'int64'],
    [[LONG, 2.5], 'string', [String(LONG), '2.5']],
    [[7, 'seven', true, { a: [1] }, 2n ** 70n], 'string', ['7', 'seven', 'true', '{"a":[1]}', String(2n ** 70n)]],
  ] as [unknown[], string, unknown[]?][]) {
    it(`reads ${expected.join(', ')} as ${type}, in any order and from one file or many`, async () => {
      const rows = values.map((v, id) => ({ id, v, [`late${id}`]: id }));
      const orders = [[rows], rows.map((row) => [row]), rows.toReversed().map((row) => [row])];
      for (const [place, batches] of orders.entries()) {
        for (const batch of batches) await archive(handler, ...batch.map((row) => version(`T${place}`, row)));
        expect(await read(join(url, `T${place}`))).to.eql(rows.map((row) => ({ ...row, v: expected[row.id] })));
        expect((await readers.pyarrow(join(url, `T${place}`))).types.v).to.equal(type);
      }
    });
  }

  it('keeps the times and the bytes of a property that turns to text', async () => {
    const [at, bytes] = [new Date('2024-02-29T12:34:56.789Z'), Buffer.of(255, 0)];
    for (const [id, v] of [at, 'x', bytes].entries()) await archive(handler, event({ id, v }));
    for (const rows of [await readers.latest(folder), (await readers.pyarrow(folder)).rows.map(withoutOwnColumns)]) {
      const [first, second, third] = rows.toSorted((a, b) => a.id - b.id);
      expect([new Date(first.v), second.v, Object.values(third)]).to.eql([at, 'x', [2, bytes]]);
    }
  });

  it('goes on after a restart, and puts back a schema file that has expired', async () => {
    await archive(handler, event({ id: 1, v: 1 }));
    await archive(handler, event({ id: 2, v: 1.5, late: 'x' }));
    rmSync(join(folder, '0-schema'), { recursive: true });
    await restart();
    await archive(handler, event({ id: 3, v: 3 }));
    expect(await read()).to.eql([
      { id: 1, v: 1 },
      { id: 2, v: 1.5, late: 'x' },
      { id: 3, v: 3 },
    ]);
  });

  it("keeps properties that have the names of its own columns, or of an object's members", async () => {
    const names = ['_spaceunit_id', '_SPACEUNIT_STAMP', '', '__proto__', 'toString'];
    await archive(
      handler,
      event({ id: 1, ...Object.fromEntries(names.map((name) => [name, `in ${name}`])) }),
      event({ id: 2 }),
    );
    const [first, second] = await read();
    expect(Object.values(first)).to.have.members([1, ...names.map((name) => `in ${name}`)]);
    expect(second).to.eql({ id: 2 });
  });

  it('refuses an entry with too many properties, which uses up no column', async () => {
    const wide = Object.fromEntries(Array.from({ length: 2000 }, (_, n) => [`p${n}`, n]));
    expect(await rejectionOf(handler, event({ id: 2, ...wide }), event({ id: 1 }), event({ id: 3, v: 1 }))).to.match(
      /"p1999" would be beyond the type's 2000 columns/,
    );
    expect(await read()).to.eql([{ id: 1 }, { id: 3, v: 1 }]);
  });

  describe('with partitions', () => {
    for (const [form, spell] of Object.entries({
      Dates: (text) => new Date(text),
      'ISO text': (text) => text,
      milliseconds: Date.parse,
    })) {
      it(`has a folder for each day of ${form}, also as columns appear`, async () => {
        await restart({ partitionBy: 'at' });
        const times = ['2026-01-31T23:30:00-05:00', '2026-02-01T00:00:00Z', '2026-01-31T23:59:59.999Z'].map(spell);
        await archive(handler, ...times.map((at, id) => event({ id, at })), event({ id: 3 }));
        await archive(handler, event({ id: 4, at: times[0], late: 1 }));
        const days = ['2026-02-01', '2026-01-31', NO_VALUE];
        expect(foldersOf()).to.have.members(days.map((day) => `at_day=${day}`));
        expect(await read()).to.eql([
          ...times.map((at, id) => ({ id, at, at_day: days[id >> 1] })),
          { id: 3 },
          { id: 4, at: times[0], at_day: days[0], late: 1 },
        ]);
      });
    }

    it('keeps any text inside one folder, and exact in the files', async () => {
      await restart({ partitionBy: 'region' });
      const plain = ['east', '../../x', '/', '..', 'a=b', '50%2F', 'größe 😀', '*', 'a\\b', 'a\nb', '007', 'a+b'];
      plain.push('NULL', 'Null');
      const regions = [...plain, 'é'.repeat(300), `${'é'.repeat(300)}!`, ''];
      await archive(handler, ...regions.map((region, id) => event({ id, region })));
      expect(readdirSync(url)).to.have.members(['Event', '_spaceunit']);
      expect(readdirSync(folder))
        .to.have.members(foldersOf())
        .and.have.length(regions.length)
        .and.include('region=east');
      for (const rows of [await readers.latest(folder), (await readers.pyarrow(folder)).rows]) {
        const inOrder = rows.toSorted((a, b) => a.id - b.id);
        expect(inOrder.map((row) => row.region_value)).to.eql(regions);
        expect(inOrder.map((row) => row.region).slice(0, plain.length)).to.eql(plain);
      }
    });

    it('gives a large number its own folder among values that are no times', async () => {
      await restart({ partitionBy: 'account' });
      const accounts = [123_456_789_012, 7, 8, 123_456_789_013];
      await archive(handler, ...accounts.slice(0, 3).map((account, id) => event({ id, account })));
      await archive(handler, event({ id: 3, account: accounts[3] }));
      expect(foldersOf()).to.have.members(accounts.map((account) => `account=${account}`));
    });

    it('goes by day although the first batch has a stray value', async () => {
      await restart({ partitionBy: 'at' });
      const times = ['n/a', '2026-02-01T01:00Z', '2026-02-01T02:00Z'];
      await archive(handler, ...times.map((at, id) => event({ id, at })));
      expect(foldersOf()).to.have.members([`at_day=${NO_VALUE}`, 'at_day=2026-02-01']);
      expect((await read()).map((row) => row.at)).to.eql(times);
    });

    it('warns once if no entry has the property', async () => {
      const logger = recordingLogger();
      await restart({ partitionBy: 'Region', logger });
      for (const id of [1, 2]) await archive(handler, event({ id, region: 'east' }));
      await archive(handler, version('Other', { id: 1, Region: 'east' }));
      await archive(handler, version('Other', { id: 2 }));
      expect(logger.lines).to.have.length(1);
      expect(logger.lines[0].message).to.include('Event is partitioned by "Region", and no entry has');
    });

    it('takes a path, and a name that readers would skip', async () => {
      await restart({ partitionBy: '_user.tier' });
      await archive(handler, event({ id: 1, _user: { tier: 3 } }));
      expect(await read()).to.eql([{ id: 1, _user: '{"tier":3}', p_user_tier: 3 }]);
    });

    it('refuses a value that cannot name a folder', async () => {
      await restart({ partitionBy: 'region' });
      const reason = await rejectionOf(handler, event({ id: 2, region: ['a'] }), event({ id: 1, region: 'a' }));
      expect(reason).to.include('Event 2').and.include('property "region"');
      expect(await read()).to.eql([{ id: 1, region: 'a', region_value: 'a' }]);
    });

    it('refuses to mix two layouts', async () => {
      await archive(handler, event({ id: 1 }));
      await restart({ partitionBy: 'region' });
      const { message } = await failureOf(archive(handler, event({ id: 2, region: 'a' })), SetupError);
      expect(message).to.include('written without partition-by');
      expect(await read()).to.eql([{ id: 1 }]);
    });
  });
});
