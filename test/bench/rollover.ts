// Rolls a date of 1,000,000 entries to SQLite, beside three dates of 10,000 that stay. BENCH_SCALE multiplies the million.
// A query on memory is due every 2 ms, and its latency counts from when it was due, so a pause shows in every query
// that it holds up. The idle figure is that of the same queries before the roll. In the second run, which rolls a quarter as many,
// a total over both tiers runs without a break as well. Every answer is compared with the right one.
import { measureIn, printRatio } from './harness.ts';

const COUNT = Math.round(1_000_000 * Number(process.env.BENCH_SCALE ?? 1));
const CONTENDER = new URL('rollover-contender.ts', import.meta.url);

process.execArgv.push('--max-old-space-size=3072');
const runs = {
  'queries on memory': await measureIn(CONTENDER, COUNT, false),
  'and totals over both tiers': await measureIn(CONTENDER, Math.round(COUNT / 4), true),
};

console.log(`\nRolling a date to SQLite`);
const figures = {};
for (const [run, row] of Object.entries(runs)) {
  for (const [name, value] of Object.entries(row)) (figures[name] ??= {})[run] = Number(value.toFixed(1));
}
console.table(figures);

const alone = runs['queries on memory'];
printRatio('p99 of queries on memory, during the roll to idle', alone['p99 ms'] / alone['idle p99 ms']);
printRatio('Longest time without a turn of the event loop, in ms', alone['longest pause ms'], { atMost: 20 });
printRatio('The same without garbage collection', alone['longest without GC ms'], { atMost: 20 });
printRatio(
  'The same beside totals, which read all of memory',
  runs['and totals over both tiers']['longest without GC ms'],
);
if (Object.values(runs).some(({ refused, wrong }) => refused + wrong > 0)) process.exitCode = 1;
