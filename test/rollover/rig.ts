import { DateRollover, SpaceDocument, SqlDataSource, SQLQuery } from 'spaceunit';
import { temporaryFolder } from '../support/spaces.ts';
import { recordingLogger } from '../support/unit.ts';

const cleanUps = [];

export const range = (count) => Array.from({ length: count }, (_, at) => at);

export const trade = (id, AsOf, Amount = 1, more = {}) => new SpaceDocument('Trade', { id, AsOf, Amount, ...more });

/** `count` trades of each date, whose amounts are 0, 1, 2 and so on. */
export const tradesOf = (dates, count) =>
  dates.flatMap((date) => range(count).map((n) => trade(`${date}-${n}`, date, n)));

export const where = (clause, ...parameters) => new SQLQuery('Trade', clause, ...parameters);

export const totalsOf = (view, query = 'Trade') => view.aggregate(query, { n: { count: '*' }, sum: { sum: 'Amount' } });

export function owned(thing, end = () => thing.destroy()) {
  cleanUps.push(end);
  return thing;
}

export const newSqlite = () => owned(new SqlDataSource({ url: `sqlite:${temporaryFolder()}/cold.db` }));

/** `at(step, action)` runs an action when a move next reports that step, and resolves to its result. */
export function newRollover(gigaSpace, dataSource = newSqlite(), options = {}) {
  const waiting = new Map();
  const logger = {
    ...recordingLogger(),
    debug({ step }) {
      const action = waiting.get(step);
      waiting.delete(step);
      action?.();
    },
  };
  const defaults = { typeName: 'Trade', dateProperty: 'AsOf', batchSize: 10 };
  const rollover = new DateRollover({ gigaSpace, dataSource, logger, ...defaults, ...options });
  const at = (step, action) => new Promise((resolve) => waiting.set(step, () => resolve(action())));
  return Object.assign(
    owned(rollover, () => rollover.stop()),
    { at, log: logger.lines },
  );
}

export async function closeRollovers() {
  for (const end of cleanUps.splice(0).toReversed()) await end();
}
