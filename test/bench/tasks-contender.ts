import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { rateOf, report } from './harness.js';
import { Sum } from './tasks-work.js';

const UNDER_WAY = 200;
/** The most that spaceunit puts in a batch. */
const BATCH = 500;
const secret = 'a secret for this benchmark alone';
const total = (numbers) => numbers.reduce((sum, n) => sum + n, 0);

async function startTwo(module, ...args) {
  const env = { ...process.env, SPACEUNIT_GRID_SECRET: secret };
  const file = fileURLToPath(import.meta.resolve(module));
  const children = [1, 2].map(() => spawn(process.execPath, [file, ...args], { env }));
  process.on('exit', () => children.forEach((child) => child.kill('SIGKILL')));
  await Promise.all(children.map((child) => once(child.stderr, 'data')));
}

/** Each gives a function that sends messages, one job or an array of jobs each, and resolves to their results. */
const PEERS = {
  async piscina() {
    const { Piscina } = await import('piscina');
    const filename = import.meta.resolve('./tasks-work.js');
    const pool = new Piscina({ filename, minThreads: 2, maxThreads: 2, recordTiming: false, execArgv: [] });
    return (name, messages) => Promise.all(messages.map((message) => pool.run(message, { name })));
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
    return async (name, messages) => {
      const jobs = messages.map((data) => ({ name, data, opts: { jobId: `j${added++}`, removeOnComplete: true } }));
      const results = jobs.map(({ opts }) => new Promise((resolve) => waiting.set(opts.jobId, resolve)));
      if (jobs.length === 1) await queue.add(name, jobs[0].data, jobs[0].opts);
      else for (let at = 0; at < jobs.length; at += 1000) await queue.addBulk(jobs.slice(at, at + 1000));
      return Promise.all(results);
    };
  },
};

/** Gathers the jobs of one turn of the event loop, and sends them in arrays, at least one for each of the two workers. */
function batching(send) {
  let gathered;
  async function flush(jobs) {
    await setImmediate();
    gathered = undefined;
    const size = Math.min(BATCH, Math.ceil(jobs.length / 2));
    const batches = Array.from({ length: Math.ceil(jobs.length / size) }, (_, n) =>
      jobs.slice(n * size, (n + 1) * size),
    );
    return (await send('addAll', batches)).flat();
  }
  return async (own) => {
    if (!gathered) {
      const jobs = [];
      gathered = { jobs, results: flush(jobs) };
    }
    const { jobs, results } = gathered;
    const at = jobs.length;
    for (const job of own) jobs.push(job);
    return (await results).slice(at, at + own.length);
  };
}

/** Gives a function from some numbers to the sum of their successors. */
async function contender(name, url, options) {
  if (name === 'spaceunit') {
    const { TaskGrid } = await import('spaceunit');
    if (url) await startTwo('#dist/cli/main.js', 'node', '--grid', url);
    const grid = new TaskGrid({ grid: url ?? undefined, threads: 2, secret });
    return (numbers) => grid.execute(Sum, numbers, options);
  }
  const [peer, isBatched] = name.split(', ');
  const send = await PEERS[peer](url);
  const run = isBatched ? batching(send) : (jobs) => send('add', jobs);
  return async (numbers) => total(await run(numbers.map((a) => ({ a, b: 1 }))));
}

await report(async (name, shape, count, url) => {
  const sum = await contender(name, url, shape.includes('timeout') ? { timeout: 60_000 } : {});

  async function run(length) {
    const numbers = Array.from({ length }, (_, n) => n);
    const next = numbers.values();
    const lane = async () => {
      let own = 0;
      for (const n of next) own += await sum([n]);
      return own;
    };
    const lanes =
      shape === 'one task' ? [sum(numbers)] : Array.from({ length: shape === 'in turn' ? 1 : UNDER_WAY }, lane);
    assert.equal(total(await Promise.all(lanes)), total(numbers) + length);
  }

  await run(Math.ceil(count / 5));
  return { jobsPerSecond: await rateOf(count, () => run(count)) };
});
