// Calls a service that adds two numbers, through one Valkey with an append-only file, and waits for the result: an executor proxy against a BullMQ
// job. The caller and the service are a fresh process each, and warm up on as many calls as are then timed. BullMQ's
// worker has a concurrency of 100, removes what is complete and reports through QueueEvents. Its caller listens there
// by job id, which spares the script that `waitUntilFinished` runs for each job. BENCH_SCALE multiplies the calls.
import { startValkey } from '../support/servers/valkey.ts';
import { measureIn, medians, printFigures, printRatio } from './harness.js';

const SCALE = Number(process.env.BENCH_SCALE ?? 1);
const SHAPES = [
  { atOnce: 1, calls: 3000, title: 'one at a time' },
  { atOnce: 64, calls: 15_000, title: '64 at once' },
];

const server = await startValkey({ crashSafe: true });
for (const { atOnce, calls, title } of SHAPES) {
  const count = Math.ceil(calls * SCALE);
  const contender = (name) => async () => {
    await server.command('FLUSHALL');
    return measureIn(new URL('remoting-contender.ts', import.meta.url), name, server.url, count, atOnce);
  };
  const figures = await medians({ spaceunit: contender('spaceunit'), BullMQ: contender('BullMQ') });
  printFigures(`${count.toLocaleString('en-US')} round trips, ${title}`, figures);
  printRatio('Calls a second / BullMQ', figures.spaceunit.callsPerSecond / figures.BullMQ.callsPerSecond, {
    atLeast: 1,
  });
}
await server.stop();
