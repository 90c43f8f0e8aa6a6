import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { rateOf, report } from './harness.js';
import { Sum } from './tasks-work.js';

const UNDER_WAY = 200;
const secret = 'a secret for this benchmark alone';
const total = (numbers) => numbers.reduce((sum, n) => sum + n, 0);

async function startTwo(module, ...args) {
  const env = { ...process.env, SPACEUNIT_GRID_SECRET: secret };
  const file = fileURLToPath(import.meta.resolve(module));
  const children = [1, 2].map(() => spawn(process.execPath, [file, ...args], { env }));
  process.on('exit', () => children.forEach((child) => child.kill('SIGKILL')));
  await Promise.all(children.map((child) => once(child.stderr, 'data')));
}

/** Each gives a function from some numbers to the sum of their successors. */
const CONTENDERS = {
  async spaceunit(url, options) {
    const { TaskGrid } = await import('spaceunit');
    if (url) await startTwo('#dist/cli/main.js', 'node', '--grid', url);
    const grid = new TaskGrid({ grid: url ?? undefined, threads: 2, secret });
    return (numbers) => grid.execute(Sum, numbers, options);
  },

  async piscina() {
    const { Piscina } = await import('piscina');
    const filename = import.meta.resolve('./tasks-work.js');
    const pool = new Piscina({ filename, minThreads: 2, maxThreads: 2, recordTiming: false, execArgv: [] });
    return async (numbers) => total(await Promise.all(numbers.map((a) => pool.run({ a, b: 1 }))));
  },

  async BullMQ(url) {
    const { Queue, QueueEvents } = await import('bullmq');
    const connection = { host: '127.0.0.1', port: Number(new URL(url).port) };
    await startTwo('./tasks-bullmq-worker.js', String(connection.port));
    const queue = new Queue('add', { connection, streams: { events: { maxLen: 1_000_000 } } });
    const waiting = new Map();
    const events = new QueueEvents('add', { connection, lastEventId: '0' });
    events.on('completed', ({ jobId, returnvalue }) => {
      waiting.get(jobId)(returnvalue);
      waiting.delete(jobId);
    });
    let added = 0;
    return async (numbers) => {
      const optionsOf = () => ({ jobId: `j${added++}`, removeOnComplete: true });
      const jobs = numbers.map((a) => ({ name: 'add', data: { a, b: 1 }, opts: optionsOf() }));
      const results = jobs.map(({ opts }) => new Promise((resolve) => waiting.set(opts.jobId, resolve)));
      if (jobs.length === 1) await queue.add('add', jobs[0].data, jobs[0].opts);
      else for (let at = 0; at < jobs.length; at += 1000) await queue.addBulk(jobs.slice(at, at + 1000));
      return total(await Promise.all(results));
    };
  },
};

await report(async (name, shape, count, url) => {
  const sum = await CONTENDERS[name](url, shape.includes('timeout') ? { timeout: 60_000 } : {});

  async function run(length) {
    const numbers = Array.from({ length }, (_, n) => n);
    const next = numbers.values();
    const lane = async () => {
      let own = 0;
      for (const n of next) own += await sum([n]);
      return own;
    };
    const got =
      shape === 'one task' ? await sum(numbers) : total(await Promise.all(Array.from({ length: UNDER_WAY }, lane)));
    assert.equal(got, total(numbers) + length);
  }

  await run(Math.ceil(count / 5));
  return { jobsPerSecond: await rateOf(count, () => run(count)) };
});
