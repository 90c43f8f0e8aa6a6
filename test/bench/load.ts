import assert from 'node:assert/strict';
import { measureIn } from './harness.js';
import { tweetOf } from './tweets.js';

/** A number of entries, times BENCH_SCALE. */
export const scaled = (count) => Math.ceil(count * Number(process.env.BENCH_SCALE ?? 1));

export const labelOf = ({ batch, concurrency, rowsPerStatement, statement }) =>
  `${concurrency} x ${batch}${rowsPerStatement ? `, ${rowsPerStatement} to a statement` : ''}${statement ? `, ${statement}` : ''}`;

const tweetsFrom = (first, length) => Array.from({ length }, (_, place) => tweetOf(first + place));

/** Calls `send` with `batch` items at a time, keeping `concurrency` calls in flight. */
export async function inBatches(items, { batch, concurrency }, send) {
  let next = 0;
  const lane = async () => {
    while (next < items.length) await send(items.slice(next, (next += batch)));
  };
  await Promise.all(Array.from({ length: concurrency }, lane));
}

/**
 * Times `count` tweets after an untimed half as many, which open connections, create tables and warm the compiler.
 * `prepare` is given the tweets, and returns the work to time. The CPU time is that of all this process's threads.
 */
export async function timeAfterWarmUp(count, prepare) {
  const warmUp = Math.ceil(count / 2);
  const rehearse = await prepare(tweetsFrom(0, warmUp));
  await rehearse();
  const work = await prepare(tweetsFrom(warmUp, count));
  gc();
  const [began, cpuBefore] = [performance.now(), process.cpuUsage()];
  await work();
  const { user, system } = process.cpuUsage(cpuBefore);
  const rate = (count / (performance.now() - began)) * 1000;
  return { written: warmUp + count, figures: { rate, 'CPU ns an entry': ((user + system) / count) * 1000 } };
}

/** Runs a module that reports `timeAfterWarmUp` in a fresh process, and checks that every tweet is in the database. */
export async function countedRun(database, module, ...settings) {
  const { written, figures } = await measureIn(new URL(module, import.meta.url), ...settings);
  assert.equal(await database.countAndClear(), written, `rows after ${JSON.stringify(settings)}`);
  return figures;
}
