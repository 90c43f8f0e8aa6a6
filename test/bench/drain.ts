// Draining a filled space into a database, against the bare driver sending the same tweets from an array.
//
// The driver first tries each setting (batches in flight x batch size) in databases/, after a run that warms the server.
// It then takes turns at its best one with spaceunit, which has a data directory and default settings. Each run has a
// fresh process and an empty table, and both use the same write concern.
// The space is filled beforehand; the clock covers the container from start to idle, so takes and commits count. The
// driver makes plain inserts into a table of native types, while the handler also guards each row by its version stamp.
// Rows are counted after every run. BENCH_DATABASES=mongo,sqlite picks databases.
import { readdirSync } from 'node:fs';
import { parse } from 'node:path';
import { medians, printFigures, printRatio } from './harness.js';
import { countedRun, labelOf, scaled } from './load.js';

const all = readdirSync(new URL('databases', import.meta.url)).map((file) => parse(file).name);

for (const name of process.env.BENCH_DATABASES?.split(',') ?? all) {
  const { start, settings, count } = await import(`./databases/${name}.js`);
  const database = await start();
  const run = (contender, setting) => () =>
    countedRun(database, 'drain-contender.ts', contender, name, database.address, setting);
  try {
    await run('bare', settings.at(-1))();
    await run('spaceunit', settings.at(-1))();
    const sweep = await medians(Object.fromEntries(settings.map((each) => [labelOf(each), run('bare', each)])), 1);
    const [best] = settings.toSorted((a, b) => sweep[labelOf(b)].rate - sweep[labelOf(a)].rate);
    const figures = await medians({ driver: run('bare', best), spaceunit: run('spaceunit', best) });

    printFigures(`${database.title}: the driver at each setting, in entries a second`, sweep);
    printFigures(`${scaled(count).toLocaleString('en')} tweets, the driver at ${labelOf(best)}`, figures);
    printRatio('Drain / bare driver', figures.spaceunit.rate / figures.driver.rate, { atLeast: 0.8 });
  } finally {
    await database.stop();
  }
}
