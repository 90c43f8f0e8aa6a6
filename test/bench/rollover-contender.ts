import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PerformanceObserver } from 'node:perf_hooks';
import { setImmediate, setTimeout } from 'node:timers/promises';
import { DateRollover, EmbeddedSpace, GigaSpace, SpaceDocument, SqlDataSource, SQLQuery } from 'spaceunit';
import { recordingLogger } from '../support/unit.ts';
import { report } from './harness.ts';

const [STAYING, BOOKS, INTERVAL, IDLE_TIME, LONGEST_PAUSE] = [10_000, 500, 2, 3000, 20];

const p99 = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length * 0.99)];

const longest = (values) => values.reduce((most, value) => Math.max(most, value), 0);

async function fill(gigaSpace, AsOf, count) {
  for (let from = 0; from < count; from += 1000) {
    const numbers = Array.from({ length: Math.min(1000, count - from) }, (_, at) => from + at);
    const trade = (n) => ({
      id: AsOf * 1e7 + n,
      AsOf,
      Book: `book-${n % BOOKS}`,
      Amount: n,
      Price: n / 8,
      Open: n % 2 === 0,
    });
    await gigaSpace.writeMultiple(numbers.map((n) => new SpaceDocument('Trade', trade(n))));
  }
}

/** The times between two turns of the event loop: as they were, and without the collector's share. */
async function pausesWhile(isOn) {
  const collections = [];
  const observer = new PerformanceObserver((list) => collections.push(...list.getEntries()));
  observer.observe({ entryTypes: ['gc'] });
  const pauses = [];
  for (let last = performance.now(); isOn();) {
    await setImmediate();
    const now = performance.now();
    if (now - last > 2) pauses.push([last, now]);
    last = now;
  }
  await setTimeout(10);
  observer.disconnect();
  const collecting = (from, to) =>
    collections
      .filter(({ startTime }) => startTime >= from && startTime < to)
      .reduce((sum, { duration }) => sum + duration, 0);
  const whole = pauses.map(([from, to]) => to - from);
  const own = pauses.map(([from, to]) => to - from - collecting(from, to));
  return {
    'longest pause ms': longest(whole),
    'longest without GC ms': longest(own),
    [`pauses over ${LONGEST_PAUSE} ms`]: whole.filter((length) => length > LONGEST_PAUSE).length,
    'of them without GC': own.filter((length) => length > LONGEST_PAUSE).length,
  };
}

await report(async (count, withTotals) => {
  const folder = mkdtempSync(join(tmpdir(), 'spaceunit-bench-'));
  const types = [{ typeName: 'Trade', idProperty: 'id', indexes: [{ paths: ['AsOf', 'Book'] }] }];
  const gigaSpace = new GigaSpace({ space: new EmbeddedSpace({ name: 'bench', types, logger: recordingLogger() }) });
  const dataSource = new SqlDataSource({ url: `sqlite:${join(folder, 'cold.db')}` });
  const logger = { ...recordingLogger(), debug() {} };
  const rollover = new DateRollover({ gigaSpace, dataSource, logger, typeName: 'Trade', dateProperty: 'AsOf' });
  await rollover.start();
  await fill(gigaSpace, 101, count);
  for (const date of [102, 103, 104]) await fill(gigaSpace, date, STAYING);

  const tally = { queries: 0, totals: 0, refused: 0, wrong: 0 };
  async function ask(kind, query, right) {
    const answer = await rollover.aggregate(query, { n: { count: '*' }, sum: { sum: 'Amount' } }).catch(() => {});
    tally[kind]++;
    if (!answer) tally.refused++;
    else if (answer.n !== right.n || answer.sum !== right.sum) tally.wrong++;
  }

  async function latenciesWhile(isOn) {
    const latencies = [];
    const n = STAYING / BOOKS;
    for (let due = performance.now(); isOn(); due += INTERVAL) {
      while (performance.now() < due) await setImmediate();
      const book = latencies.length % BOOKS;
      const query = new SQLQuery('Trade', 'AsOf = 104 AND Book = ?', `book-${book}`);
      await ask('queries', query, { n, sum: n * book + (BOOKS * n * (n - 1)) / 2 });
      latencies.push(performance.now() - due);
    }
    return latencies;
  }

  const everything = { n: count + 3 * STAYING, sum: (count * (count - 1)) / 2 + (3 * STAYING * (STAYING - 1)) / 2 };
  async function totalsWhile(isOn) {
    const latencies = [];
    for (; isOn(); await setImmediate()) {
      const asked = performance.now();
      await ask('totals', 'Trade', everything);
      latencies.push(performance.now() - asked);
    }
    return latencies;
  }

  gc();
  const until = (end) => () => performance.now() < end;
  // The first queries meet cold code and the sweeping after that collection, which would flatter the roll.
  await latenciesWhile(until(performance.now() + IDLE_TIME));
  const idle = await latenciesWhile(until(performance.now() + IDLE_TIME));
  const start = performance.now();
  let end;
  const isRolling = () => end === undefined;
  const [{ entries }, latencies, pauses, totals] = await Promise.all([
    rollover.roll(101).finally(() => (end = performance.now())),
    latenciesWhile(isRolling),
    pausesWhile(isRolling),
    withTotals ? totalsWhile(isRolling) : [],
  ]);
  const asked = performance.now();
  await ask('totals', 'Trade', everything);
  const afterwards = performance.now() - asked;
  if (entries !== count || (await gigaSpace.count('Trade')) !== 3 * STAYING) tally.wrong++;
  await dataSource.destroy();
  rmSync(folder, { recursive: true });
  return {
    entries,
    seconds: (end - start) / 1000,
    ...tally,
    'idle p99 ms': p99(idle),
    'p99 ms': p99(latencies),
    ...(withTotals && { 'slowest total ms': longest(totals) }),
    'total afterwards ms': afterwards,
    ...pauses,
  };
});
