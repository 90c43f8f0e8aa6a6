import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import fc from 'fast-check';
import { QueryError, SQLQuery } from 'spaceunit';
import { sharedValkey } from '../support/servers/index.ts';
import { describeEachEngine, expectRejection, openSpace } from '../support/spaces.js';
import { ascending, idsOf, row, withRows } from './spaces.js';
import { byPlace, conditionsOver, ERROR, isoTextsIn, placeOf, valuesWith, YES } from './time-model.js';

const DOMAINS = [...[8, 40, 40, 4000].map(valuesWith), isoTextsIn(''), isoTextsIn('-0530'), isoTextsIn('Z', '+02:00')];

const tables = fc.constantFrom(...DOMAINS).chain((values) => {
  const rows = fc.record({ a: values, b: values, done: fc.boolean(), list: fc.array(values, { maxLength: 2 }) });
  return fc.array(rows, { minLength: 10, maxLength: 30 });
});

const indexes = fc.subarray([['a'], ['b'], ['a', 'b'], ['b', 'a'], ['done', 'a']], { minLength: 1, maxLength: 3 });

const steps = fc.record({
  condition: conditionsOver('a', 'a', 'a', 'b', 'list[*]'),
  takes: fc.constantFrom(false, false, false, false, false, true),
  first: fc.integer({ min: 1, max: 4 }),
});

async function check(gigaSpace, rows, { condition: { where, parameters, verdictOf }, takes, first }, tally) {
  const query = new SQLQuery('Row', where, ...parameters);
  const operation = takes ? 'takeMultiple' : 'readMultiple';
  if (rows.some((one) => verdictOf(one) === ERROR)) {
    tally.errors++;
    await expectRejection(gigaSpace.count(query), QueryError, /cannot be compared/);
    await expectRejection(gigaSpace[operation](query), QueryError, /cannot be compared/);
    expect(await gigaSpace.count('Row'), `entries left by ${where}`).to.equal(rows.length);
    return rows;
  }
  const matches = rows.filter((one) => verdictOf(one) === YES);
  tally.matches += matches.length;
  expect(await gigaSpace.count(query), `count of ${where}`).to.equal(matches.length);

  const places = matches.map(({ a }) => placeOf(a)).sort(byPlace);
  const sorted = await gigaSpace.readMultiple(new SQLQuery('Row', `${where} ORDER BY a`, ...parameters), {
    max: first,
  });
  expect(sorted.map(({ properties }) => placeOf(properties.a))).to.deep.equal(
    places.slice(0, first),
    `order of ${where}`,
  );

  expect(idsOf(await gigaSpace[operation](query)).sort(ascending)).to.deep.equal(idsOf(matches.map(row)), where);
  return takes ? rows.filter((one) => !matches.includes(one)) : rows;
}

/** It routes by `a`, so the spellings of one time are in different partitions. */
async function openPartitioned({ types: [type] }) {
  const options = { name: `test-${randomUUID()}`, grid: (await sharedValkey()).url, partitions: 3 };
  const types = [{ ...type, routingProperty: 'a' }];
  const sides = [];
  for (const instance of [1, 2, 3])
    sides.push(await openSpace({ ...options, types, instance, gigaSpace: { clustered: true } }));
  return { ...sides[0], space: { destroy: () => Promise.all(sides.map(({ space }) => space.destroy())) } };
}

const isRoutable = ({ a }) => a !== null && a.constructor !== Object;

describeEachEngine('random comparisons of times and of other kinds', (open, kind) => {
  const inMemory = kind === 'in memory';
  for (const [title, declared, opener, numRuns] of [
    ['without indexes', fc.constant([]), open, inMemory ? 40 : 10],
    ['with indexes', indexes, open, inMemory ? 200 : 40],
    ...(inMemory ? [] : [['in three partitions', indexes, openPartitioned, 10] as const]),
  ] as const) {
    it(`give the model's answer or its error, ${title}`, async function () {
      this.timeout(300_000);
      const tally = { matches: 0, errors: 0 };
      const script = fc.array(steps, { minLength: 20, maxLength: 20 });
      const property = fc.asyncProperty(declared, tables, script, (pathLists, table, drawn) =>
        withRows(
          pathLists.map((paths) => ({ paths })),
          async (gigaSpace) => {
            let rows = table.map((properties, id) => ({ ...properties, id }));
            if (opener === openPartitioned) rows = rows.filter(isRoutable);
            await gigaSpace.writeMultiple(rows.map(row));
            for (const step of drawn) rows = await check(gigaSpace, rows, step, tally);
          },
          opener,
        ),
      );
      await fc.assert(property, { seed: 8601, numRuns });
      expect(tally.matches, 'entries that matched').to.be.above(10 * numRuns);
      expect(tally.errors, 'queries that were refused').to.be.above(numRuns);
    });
  }
});
