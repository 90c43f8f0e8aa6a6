import { inspect } from 'node:util';
import { expect } from 'chai';
import { SQLQuery } from 'spaceunit';
import { ascending, idsOf, row, select, withRows } from './spaces.js';

const values = (...list) => list.map((a) => ({ a }));

/** Each case is a clause, the positions of the rows that it selects, and its parameters. */
function cases(title, rows, table) {
  describe(title, () => {
    for (const [where, expected, ...parameters] of table) {
      it(inspect([where, ...parameters], { breakLength: Infinity }), async () => {
        expect(await select(rows, where, ...parameters)).to.deep.equal(expected);
      });
    }
  });
}

describe('the query language', () => {
  cases(
    'comparisons and null',
    [...values(1, 2, 3, null), {}],
    [
      ['', [0, 1, 2, 3, 4]],
      ['a = 2', [1]],
      ['a <> 2', [0, 2]],
      ['a != 2', [0, 2]],
      ['a < 2', [0]],
      ['a <= 2', [0, 1]],
      ['a > 2', [2]],
      ['a >= 2', [1, 2]],
      ['a > -1.5e0 and a < +.25e1', [0, 1]],
      ['a = ?', [], null],
      ['a <> ?', [], undefined],
      ['a IS NULL', [3, 4]],
      ['a is not null', [0, 1, 2]],
      ['a BETWEEN 2 AND 3', [1, 2]],
      ['a NOT BETWEEN ? AND ?', [0, 2], 2, 2],
      ['a IN (1, 3)', [0, 2]],
      ['a IN (?, 3)', [0, 1, 2], [1, 2]],
      ['a IN (?)', [1], new Set([2, null])],
      ['a IN (?)', [], []],
      ['a NOT IN (1)', [1, 2]],
      ['a NOT IN (1, ?)', [], null],
      ['a NOT IN (?)', [0, 1, 2, 3, 4], []],
      ['a = 1 OR a = 2 AND a = 3', [0]],
      ['(a = 1 OR a = 2) AND a > 1', [1]],
      ['a = 1\r\n\tOR a IS NULL', [0, 3, 4]],
    ],
  );

  cases('exact numbers', values(2 ** 53, 2n ** 53n, 2n ** 53n + 1n, 0, -0, 0.5, NaN, Infinity), [
    ['a = 9007199254740993', [2]],
    ['a = ?', [0, 1], 2 ** 53],
    ['a > ?', [2, 7], 2 ** 53],
    ['a IN (?, ?)', [0, 1, 3, 4], 2n ** 53n, 0n],
    ['a > ? AND a < ?', [5], 0n, 1n],
    ['a IS NULL', [6]],
  ]);

  cases('dates', values(new Date(1000), new Date(1001), 1000, new Date(8e15), new Date(NaN)), [
    ['a = ?', [0, 2], new Date(1000)],
    ['a > 1000', [1, 3]],
    ['a < sysdate', [0, 1, 2]],
    ['a IS NULL', [4]],
  ]);

  cases('kinds', values(1, '1', true, false, 0, '', Buffer.from('1'), { x: [1] }), [
    ['a = 1', [0]],
    ["a = '1'", [1]],
    ['a = true', [2]],
    ['a = FALSE', [3]],
    ["a = ''", [5]],
    ['a <> 1', [1, 2, 3, 4, 5, 6, 7]],
    ['a = ?', [6], Buffer.from('1')],
    ['a = ?', [7], { x: [1n] }],
  ]);

  cases('text', values("it's", 'Its', '100%', 'a.c', 'abc', 'a\nc', 'a😀c', "' OR a <> '", null), [
    ["a = 'it''s'", [0]],
    ['a = ?', [7], "' OR a <> '"],
    ['a > ?', [0, 6], 'a\uFFFD'],
    ["a LIKE 'i%'", [0]],
    ["a LIKE 'a_c'", [3, 4, 5, 6]],
    ["a LIKE 'a.c'", [3]],
    ["a LIKE '%\\%'", [2]],
    ["a LIKE '%t%s'", [0, 1]],
    ["a NOT LIKE 'a%'", [0, 1, 2, 7]],
    ['a LIKE ?', [], null],
    ['a NOT LIKE ?', [], null],
    ["a RLIKE '(?i)it.?s'", [0, 1]],
    ["a RLIKE '\\d+'", []],
    ["a NOT RLIKE '(?s)a.*'", [0, 1, 2, 7]],
  ]);

  cases(
    'paths',
    [
      { user: { name: 'ann' }, tags: ['a', 'b'], items: [{ n: 1 }, { n: 9 }], order: 1, 'first name': 'x' },
      { user: new Map([['name', 'bob']]), tags: new Set(['b']), items: [{ n: 5 }], größe: 2 },
      { user: 'ann', tags: [], items: [{}] },
    ],
    [
      ["user.name = 'ann'", [0]],
      ["user.name = 'bob'", [1]],
      ['user.name IS NULL', [2]],
      ["tags[*] = 'b'", [0, 1]],
      ["tags[*] = 'a' AND tags[*] = 'b'", [0]],
      ["tags[*] <> 'b'", [0]],
      ['items[*].n BETWEEN 4 AND 6', [1]],
      ['items[*].n >= 4 AND items[*].n <= 6', [0, 1]],
      ['items[*].n IS NULL', [2]],
      ['order = 1', [0]],
      ["`first name` = 'x'", [0]],
      ['größe = 2', [1]],
      ['constructor IS NOT NULL OR user.toString IS NOT NULL OR __proto__ IS NOT NULL', []],
    ],
  );

  cases(
    'order and limits',
    [{ a: 2, b: 'x' }, { b: 'y' }, { a: 1, b: 'x' }, { a: 3, b: 'y' }],
    [
      ['ORDER BY a', [1, 2, 0, 3]],
      ['ORDER BY a DESC', [3, 0, 2, 1]],
      ['ORDER BY a ASC NULLS LAST', [2, 0, 3, 1]],
      ['ORDER BY a DESC NULLS FIRST', [1, 3, 0, 2]],
      ['a > 0 ORDER BY b DESC, a', [3, 2, 0]],
      ['ROWNUM <= 2 ORDER BY a DESC', [3, 0]],
      ['ROWNUM < ? ORDER BY a', [1], 2],
      ['ROWNUM = 2 ORDER BY a', [2]],
      ['ROWNUM > 2 ORDER BY a', [0, 3]],
      ['a > 1 AND ROWNUM >= 2 ORDER BY a', [3]],
      ['ROWNUM(2, 3) ORDER BY a', [2, 0]],
      ['ROWNUM < 1', []],
    ],
  );

  it('keeps one entry of each group', async () => {
    const rows = values('x', 'y', 'x', null, null);
    const ids = await select(rows, 'GROUP BY a ORDER BY a');
    expect(ids.map((id) => rows[id].a)).to.deep.equal([null, 'x', 'y']);
  });

  it('runs one query again with other parameters', () =>
    withRows([], async (gigaSpace) => {
      await gigaSpace.writeMultiple([1, 2, 3].map((id) => row({ id })));
      const query = new SQLQuery('Row', 'id > ? AND id < ?', 0, 2);
      expect(idsOf(await gigaSpace.readMultiple(query))).to.deep.equal([1]);
      expect(await gigaSpace.count(query.setParameter(2, 4))).to.equal(3);
      expect(idsOf(await gigaSpace.readMultiple(query.setParameters(2, 4)))).to.deep.equal([3]);
    }));

  it('takes only absent and null properties of a template for wildcards', () =>
    withRows([], async (gigaSpace) => {
      await gigaSpace.writeMultiple([0, false, '', 1, null].map((a, id) => row({ id, a })));
      const matching = async (a) => idsOf(await gigaSpace.readMultiple(row({ a }))).sort(ascending);
      expect(await matching(0)).to.deep.equal([0]);
      expect(await matching(false)).to.deep.equal([1]);
      expect(await matching('')).to.deep.equal([2]);
      expect(await matching(null)).to.have.length(5);
      expect(await matching(undefined)).to.have.length(5);
    }));
});
