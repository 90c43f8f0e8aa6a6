import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { writeUnit } from '../support/unit.ts';
import { rateOf, report } from './harness.js';

const SERVICE = `
  <os-core:embedded-space id="sums"/>
  <os-remoting:service-exporter>
    <os-remoting:service><bean class="Adder"/></os-remoting:service>
  </os-remoting:service-exporter>`;

/** Resolves at its first line of output. */
async function start(module, ...args) {
  const child = spawn(process.execPath, [fileURLToPath(import.meta.resolve(module)), ...args]);
  process.on('exit', () => child.kill('SIGKILL'));
  await once(child.stderr, 'data');
}

/** Each gives a function from `{ a, b }` to their sum. */
const CONTENDERS = {
  async spaceunit(grid) {
    const { ExecutorRemotingProxyConfigurer, GigaSpace, SpaceProxy } = await import('spaceunit');
    const root = writeUnit(SERVICE, { 'adder.js': 'export class Adder { add({ a, b }) { return a + b; } }' });
    await start('#dist/cli/main.js', 'run', root, '--grid', grid, '--instance', '1');
    const space = new SpaceProxy({ name: 'sums', grid, lookupTimeout: 30_000 });
    await space.open();
    return new ExecutorRemotingProxyConfigurer(new GigaSpace({ space }), 'Adder').proxy().add;
  },

  async BullMQ(url) {
    const { Queue, QueueEvents } = await import('bullmq');
    const connection = { host: '127.0.0.1', port: Number(new URL(url).port) };
    await start('./tasks-bullmq-worker.js', String(connection.port));
    const queue = new Queue('add', { connection, streams: { events: { maxLen: 1_000_000 } } });
    const waiting = new Map();
    new QueueEvents('add', { connection, lastEventId: '0' }).on('completed', ({ jobId, returnvalue }) => {
      waiting.get(jobId)(returnvalue);
      waiting.delete(jobId);
    });
    let added = 0;
    return (data) =>
      new Promise((resolve, reject) => {
        const jobId = `j${added++}`;
        waiting.set(jobId, resolve);
        queue.add('add', data, { jobId, removeOnComplete: true }).catch(reject);
      });
  },
};

await report(async (name, url, count, atOnce) => {
  const add = await CONTENDERS[name](url);

  function run() {
    const numbers = Array.from({ length: count }).keys();
    const lane = async () => {
      for (const a of numbers) assert.equal(await add({ a, b: 1 }), a + 1);
    };
    return Promise.all(Array.from({ length: atOnce }, lane));
  }

  await run();
  return { callsPerSecond: await rateOf(count, run) };
});
