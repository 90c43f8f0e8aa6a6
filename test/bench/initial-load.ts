// Loads 1,000,000 rows of PostgreSQL (times BENCH_SCALE) into a space, and with the bare driver into a Map.
// Both read through a cursor, 1,000 rows at a time, asking for the next batch while they store this one. Each runs in a
// fresh process, and its time includes connecting. Memory is measured in runs of their own, which collect garbage ten
// times on the way: the figure is the most by which the live heap exceeds the entries' share of the final heap.
// spaceunit reads timestamps with Date's own parser, so a third contender gives that to the driver too.
import pg from 'pg';
import { startPostgres } from '../support/servers/postgres.ts';
import { measureIn, medians, printFigures, printRatio } from './harness.js';

const ROWS = Math.round(1_000_000 * Number(process.env.BENCH_SCALE ?? 1));

const server = await startPostgres();
const url = `${server.url}/postgres`;
const client = new pg.Client(url);
await client.connect();
await client.query(`
  create table person (id integer primary key, name text, team integer, salary numeric(10, 2), active boolean, hired timestamptz);
  insert into person select n, 'Person ' || md5(n::text), n % 100, n / 100.0, n % 2 = 0, timestamptz '2020-01-01' + n * interval '1 minute'
    from generate_series(1, ${ROWS}) as n`);
await client.query('vacuum analyze person');
await client.query('checkpoint');
await client.end();

const contender = (name, rows, what) => () =>
  measureIn(new URL('initial-load-contender.ts', import.meta.url), name, url, rows, what);

const speed = await medians({
  spaceunit: contender('spaceunit', ROWS, 'speed'),
  'pg into a Map': contender('bare', ROWS, 'speed'),
  'pg into a Map, faster dates': contender('tuned', ROWS, 'speed'),
});
printFigures(`An initial load of ${ROWS.toLocaleString('en-US')} rows from PostgreSQL`, speed);
printRatio('Rows a second / bare driver', speed.spaceunit.rowsPerSecond / speed['pg into a Map'].rowsPerSecond, {
  atLeast: 0.7,
});
printRatio(
  'Rows a second / driver with faster dates',
  speed.spaceunit.rowsPerSecond / speed['pg into a Map, faster dates'].rowsPerSecond,
);

const sizes = [Math.round(ROWS / 10), ROWS].map((rows) => [
  `${rows.toLocaleString('en-US')} rows`,
  contender('spaceunit', rows, 'memory'),
]);
printFigures("The space's heap, in MiB", await medians(Object.fromEntries(sizes), 1));
await server.stop();
