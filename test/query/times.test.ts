import { inspect } from 'node:util';
import { expect } from 'chai';
import { PollingContainer, QueryError, SQLQuery } from 'spaceunit';
import { describeEachEngine, expectRejection } from '../support/spaces.js';
import { ascending, idsOf, row, select, withRows } from './spaces.js';

const NOON = Date.UTC(2021, 5, 1, 12);

const rowsOf = (values) => values.map((a, id) => row({ id, a }));
const where = (clause, ...parameters) => new SQLQuery('Row', clause, ...parameters);

describe('ISO text', () => {
  for (const [text, time] of [
    ['2021-06-01', '2021-06-01T00:00:00.000Z'],
    ['2021-06-01 12:00', '2021-06-01T12:00:00.000Z'],
    ['2021-06-01t12:00:01z', '2021-06-01T12:00:01.000Z'],
    ['2021-06-01T12:00:01,5', '2021-06-01T12:00:01.500Z'],
    ['2021-06-01 12:00:00.123000+02', '2021-06-01T10:00:00.123Z'],
    ['2021-06-01 12:00:00 -0130', '2021-06-01T13:30:00.000Z'],
    ['2020-02-29', '2020-02-29T00:00:00.000Z'],
    ['0001-01-01', '0001-01-01T00:00:00.000Z'],
    ['9999-12-31T23:59:59.999Z', '9999-12-31T23:59:59.999Z'],
  ]) {
    it(`${text} is ${time}`, async () => {
      expect(await select([{ a: new Date(time) }], 'a = ?', text)).to.deep.equal([0]);
      expect(await select([{ a: text }], 'a = ?', new Date(time))).to.deep.equal([0]);
    });
  }

  for (const text of [
    '2021',
    '2021-06',
    '2021-02-29',
    '2021-06-31',
    '2021-06-01T25:00',
    '01/06/2021',
    '2021-06-01\n',
  ]) {
    it(`${inspect(text)} is no time`, () =>
      expectRejection(
        select([{ a: new Date(NOON) }], 'a < ?', text),
        QueryError,
        /a Date, and the other text that is no time/,
      ));
  }

  it("is in UTC without an offset, whatever the machine's zone", async () => {
    const zone = process.env.TZ;
    process.env.TZ = 'America/New_York';
    try {
      expect(await select([{ a: '2021-06-01T12:00' }], 'a = ?', NOON)).to.deep.equal([0]);
    } finally {
      if (zone === undefined) delete process.env.TZ;
      else process.env.TZ = zone;
    }
  });

  it('keeps the digits beyond the millisecond', async () => {
    const rows = ['.999999999Z', '.999999998+00:00', '.999Z'].map((end) => ({ a: `2021-05-31T23:59:59${end}` }));
    expect(await select(rows, 'a < ? ORDER BY a', new Date('2021-06-01'))).to.deep.equal([2, 1, 0]);
    expect(await select(rows, "a IN ('2021-06-01T01:59:59.9999999980+02:00')")).to.deep.equal([1]);
    expect(await select(rows, 'GROUP BY a')).to.have.length(3);
  });

  it('is text to LIKE, and to other text', async () => {
    const rows = [{ a: '2021-06-01T01:00+02:00' }, { a: '2021-05-31T23:00Z' }];
    expect(await select(rows, "a LIKE '2021-06%'")).to.deep.equal([0]);
    expect(await select(rows, "a < '2021-06'")).to.deep.equal([1]);
  });

  it('does not equal a small number that a query gives', async () => {
    expect(await select([{ a: '1970-01-01' }, { a: 0 }], 'a = 0')).to.deep.equal([1]);
    expect(await select([{ a: '1970-01-01' }, { a: 0 }], "a = '1970-01-01'")).to.deep.equal([0, 1]);
  });
});

describeEachEngine('Times', (open, kind) => {
  const SPELLINGS = [NOON, new Date(NOON), '2021-06-01T12:00Z', '2021-06-02 01:00:00+13:00'];
  const indexed = (work) => withRows([{ paths: ['a'] }, { paths: ['list[*]'] }], work, open);

  it('are found by an example, and among elements, in any spelling', () =>
    indexed(async (gigaSpace) => {
      await gigaSpace.writeMultiple([...SPELLINGS, NOON + 1].map((a, id) => row({ id, a, list: [a] })));
      for (const a of SPELLINGS) {
        for (const template of [row({ a }), where('list[*] = ?', a)]) {
          expect(idsOf(await gigaSpace.readMultiple(template)).sort(ascending)).to.deep.equal([0, 1, 2, 3]);
        }
      }
    }));

  it('as Dates are an error for a pattern, with an index and without', () =>
    indexed(async (gigaSpace) => {
      await gigaSpace.writeMultiple(['2021-06-01', new Date(NOON)].map((a, id) => row({ id, a, b: a })));
      for (const clause of ["a LIKE '2021%'", "b LIKE '2021%'", "a NOT LIKE '2021%'", "a RLIKE '2021.*'"]) {
        await expectRejection(gigaSpace.takeMultiple(where(clause)), QueryError, /one is a Date, and the other text/);
      }
      expect(await gigaSpace.count('Row')).to.equal(2);
    }));

  it('make one group, and have their least and greatest by time', () =>
    indexed(async (gigaSpace) => {
      await gigaSpace.writeMultiple(rowsOf([...SPELLINGS, '2021-06-01T13:00+02:00', NOON + 1]));
      const groups = await gigaSpace.aggregate('Row', { n: { count: '*' } }, { groupBy: ['a'] });
      expect(groups.map(({ n }) => n).sort(ascending)).to.deep.equal([1, 1, 4]);
      const ends = await gigaSpace.aggregate('Row', { min: { min: 'a' }, max: { max: 'a' } });
      expect(ends).to.deep.equal({ min: '2021-06-01T13:00+02:00', max: NOON + 1 });
    }));

  it('are different ids when they are spelt differently', () =>
    indexed(async (gigaSpace) => {
      await gigaSpace.writeMultiple(['2021-06-01', '2021-06-01T00:00Z'].map((id) => row({ id })));
      expect(idsOf(await gigaSpace.readMultiple(row({ id: '2021-06-01' })))).to.deep.equal(['2021-06-01']);
      expect(await gigaSpace.count(where('id = ?', new Date('2021-06-01')))).to.equal(2);
    }));

  it('are not looked at by an index while they are days ahead', () =>
    indexed(async (gigaSpace) => {
      const later = Array.from({ length: 300 }, (_, n) => NOON + (100 + n) * 3_600_000);
      await gigaSpace.writeMultiple(
        rowsOf([null, NOON - 1, '2021-05-01', ...later, ...later.map((time) => new Date(time).toJSON())]),
      );
      const [plan] = await gigaSpace.explain(where('a IS NULL OR a < ?', NOON));
      expect(plan).to.include({ examined: 3, matched: 3 });
    }));

  it('as text are taken beside numbers, by an index that could answer for the numbers alone', () =>
    indexed(async (gigaSpace) => {
      await gigaSpace.writeMultiple(rowsOf([NOON - 1, '2021-06-01T13:00+02:00', '2021-06-01T13:00Z']));
      expect(idsOf(await gigaSpace.takeMultiple(where('a < ?', NOON))).sort(ascending)).to.deep.equal([0, 1]);
    }));

  if (kind === 'in memory') {
    it('in one zone are looked at only around the minute that is sought', () =>
      indexed(async (gigaSpace) => {
        await gigaSpace.writeMultiple(
          rowsOf(Array.from({ length: 300 }, (_, n) => new Date(NOON + n * 60_000).toJSON())),
        );
        expect((await gigaSpace.explain(where('a < ?', NOON + 1)))[0]).to.include({ examined: 1, matched: 1 });
        expect((await gigaSpace.explain(where("a = '2021-06-01T16:00+02'")))[0]).to.include({
          examined: 1,
          matched: 1,
        });
      }));
  }

  for (const fifo of [false, true]) {
    it(`reach a container in every spelling, and one that is no time is parked${fifo ? ', in FIFO order' : ''}`, async () => {
      const { gigaSpace, logger } = await open({
        types: [{ typeName: 'Row', idProperty: 'id', ...(fifo && { fifo: 'all' }) }],
      });
      const values = [NOON - 1, '2021-06-01T13:00+02:00', '42', new Date(0), '2100-01-01', NOON];
      await gigaSpace.writeMultiple(values.map((a, id) => row({ id, a, done: true })));
      const received = [];
      const template = where('done = true AND a < ?', NOON);
      const container = new PollingContainer({
        gigaSpace,
        template,
        logger,
        listener: (entry) => void received.push(entry),
      });
      await container.start();
      await container.idle();
      const parked = await container.parked();
      await container.stop();
      expect(idsOf(received).sort(ascending)).to.deep.equal([0, 1, 3]);
      expect(parked.map(({ error }) => error.message))
        .to.have.length(1)
        .and.to.match(/a holds '42'/);
    });
  }
});

describeEachEngine('Kinds that cannot be compared', (open) => {
  for (const indexes of [[], [{ paths: ['a'] }]]) {
    for (const [value, clause, operand, message] of [
      ['42', 'a < ?', 100, /^a holds '42', .* with 100: one is text that is no time, and the other a number\.$/],
      [
        new Date(0),
        'a > ?',
        'tomorrow',
        /^a holds 1970.*'tomorrow': one is a Date, and the other text that is no time\. A time is/,
      ],
      [new Date(0), 'a = ?', 'tomorrow', /a Date, and the other text/],
      ['tomorrow', 'a <> ?', new Date(0), /text that is no time, and the other a Date/],
      [true, 'a >= ?', 0, /a boolean, and the other a number/],
      [[1], 'a <= ?', 'b', /an array, and the other text/],
    ] as const) {
      it(`are an error for ${inspect(value)} in ${clause} with ${inspect(operand)}${indexes.length > 0 ? ', by an index' : ''}`, () =>
        withRows(
          indexes,
          async (gigaSpace) => {
            await gigaSpace.writeMultiple(rowsOf([value, operand]));
            for (const call of ['readMultiple', 'count', 'takeMultiple', 'clear']) {
              await expectRejection(gigaSpace[call](where(clause, operand)), QueryError, message);
            }
            expect(await gigaSpace.count('Row')).to.equal(2);
            expect(await gigaSpace.count(where(`${clause} AND id = 5`, operand))).to.equal(0);
            expect(await gigaSpace.count(where(`${clause} OR id >= 0`, operand))).to.equal(2);
          },
          open,
        ));
    }
  }
});
