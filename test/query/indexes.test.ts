import { expect } from 'chai';
import { PollingContainer, SQLQuery } from 'spaceunit';
import { describeEachEngine } from '../support/spaces.js';
import { row, withRows } from './spaces.js';

const INDEXES = [['n'], ['name'], ['done', 'time'], ['place.city'], ['tags[*]']].map((paths) => ({ paths }));

const ROWS = Array.from({ length: 100 }, (_, id) =>
  row({
    id,
    n: id < 90 ? id : null,
    name: `name${id}`,
    done: id % 2 === 0,
    time: new Date(id),
    place: { city: id % 10 },
    tags: [id % 4, 7],
  }),
);

describeEachEngine('explain', (open) => {
  for (const [where, indexes, examined, matched] of [
    ['', [], 100, 100],
    ['id = 5', ['id'], 1, 1],
    ['n = 5', ['n'], 1, 1],
    ['n IN (1, 2, 2)', ['n'], 2, 2],
    ['n BETWEEN 10 AND 19', ['n'], 10, 10],
    ['n NOT BETWEEN 10 AND 79', ['n'], 20, 20],
    ['n NOT IN (3, 1, 2)', ['n'], 87, 87],
    ['n IS NULL', ['n'], 10, 10],
    ["name LIKE 'name1%'", ['name'], 11, 11],
    ["name LIKE '%1'", [], 100, 10],
    ['done = true AND time < 20', ['done, time'], 10, 10],
    ['done = true', ['done, time'], 50, 50],
    ['time < 20', [], 100, 20],
    ['place.city = 3 AND time < 20', ['place.city'], 10, 2],
    ['tags[*] = 1', ['tags[*]'], 25, 25],
    ['tags[*] < 1', [], 100, 25],
    ['n = 3 OR place.city = 3', ['n', 'place.city'], 10, 10],
    ['done = true AND (time < 4 OR time > 95)', ['done, time'], 4, 4],
    ['n = 3 OR time = 4', [], 100, 2],
  ] as const) {
    it(`${where || 'an empty clause'} looks at ${examined} of 100 entries`, () =>
      withRows(
        INDEXES,
        async (gigaSpace) => {
          await gigaSpace.writeMultiple(ROWS);
          const plans = await gigaSpace.explain(new SQLQuery('Row', where));
          expect(plans).to.deep.equal([{ typeName: 'Row', indexes, examined, matched }]);
        },
        open,
      ));
  }
});

describeEachEngine("A container's own index", (open) => {
  for (const where of [
    'done NOT IN (false)',
    'done = true AND (n < 10 OR place.city = 4)',
    'time < 50 AND (n = 1 OR n = 70)',
  ]) {
    it(`leads to nothing but the matches of ${where}`, () =>
      withRows(
        [],
        async (gigaSpace) => {
          const template = new SQLQuery('Row', where);
          const container = new PollingContainer({ gigaSpace, template, listener() {} });
          await container.start();
          await container.idle();
          await container.stop();
          await gigaSpace.writeMultiple(ROWS);
          const [{ examined, matched }] = await gigaSpace.explain(template);
          expect(examined).to.equal(matched).and.to.be.above(0);
        },
        open,
      ));
  }
});

describeEachEngine('ORDER BY along an index', (open) => {
  it('puts nulls where it is told to', () =>
    withRows(
      INDEXES,
      async (gigaSpace) => {
        await gigaSpace.writeMultiple([null, 2, 1].map((time, id) => row({ id, done: true, time })));
        const firstBy = async (order) =>
          (await gigaSpace.read(new SQLQuery('Row', `done = true ORDER BY ${order}`))).properties.id;
        expect([await firstBy('time'), await firstBy('time NULLS LAST'), await firstBy('time DESC')]).to.deep.equal([
          0, 2, 1,
        ]);
      },
      open,
    ));
});
