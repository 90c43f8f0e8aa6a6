import { measureIn, medians, printFigures, printRatio } from './harness.js';

const contender = (name, residents) => () => measureIn(new URL('space-contender.ts', import.meta.url), name, residents);

const figures = await medians({
  spaceunit: contender('spaceunit', 1_000_000),
  'spaceunit, 100,000 residents': contender('spaceunit', 100_000),
  'SQLite in memory': contender('sqlite', 1_000_000),
  'Map and B-tree': contender('bare', 1_000_000),
});
const [space, smallSpace, sqlite, bare] = Object.values(figures);

printFigures('The space with 1,000,000 resident tweets: calls a second, and bytes of JavaScript heap', figures);
printRatio('Single write / SQLite', space.writes / sqlite.writes, { atLeast: 1.5 });
printRatio('Read by id / SQLite', space.reads / sqlite.reads, { atLeast: 1.5 });
printRatio('Take of 100 / SQLite', space.takes / sqlite.takes, { atLeast: 1.5 });
printRatio('Time of a take / beside 100,000 residents', smallSpace.takes / space.takes, { atMost: 1.5 });
printRatio('Heap for an entry / Map and B-tree', space.heapPerEntry / bare.heapPerEntry, { atMost: 1.4 });
