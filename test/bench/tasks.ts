// Runs small jobs (each adds two numbers) and gets every result back to the caller: on two threads, against bare piscina,
// and on two nodes, against two bare BullMQ workers. Each contender is a fresh process, and warms up on a fifth as many.
// In the first shape one task has all the jobs, which spaceunit sends in batches; its peer is given them all at once,
// one job a message. In the second each job is a task of its own, with 200 under way. In the third each of
// those has a timeout, which keeps spaceunit from sending several together; the peers are given none.
// piscina waits on atomics, its fastest mode. BullMQ has a concurrency of 100, adds in bulk where it can, removes what
// is complete, and reports through QueueEvents. BENCH_SCALE multiplies the numbers of jobs.
import { startValkey } from '../support/servers/valkey.ts';
import { measureIn, medians, printFigures, printRatio } from './harness.js';

const SCALE = Number(process.env.BENCH_SCALE ?? 1);
const PLACES = [
  { place: 'two threads', peer: 'piscina', jobs: 40_000 },
  { place: 'two nodes', peer: 'BullMQ', jobs: 8000 },
];

const server = await startValkey();
for (const { place, peer, jobs } of PLACES) {
  const count = Math.round(jobs * SCALE);
  const url = peer === 'BullMQ' ? server.url : null;
  for (const shape of ['one task', 'a task each', 'a task each, with a timeout']) {
    const contender = (name) => async () => {
      await server.command('FLUSHALL');
      return measureIn(new URL('tasks-contender.ts', import.meta.url), name, shape, count, url);
    };
    const figures = await medians({ spaceunit: contender('spaceunit'), [peer]: contender(peer) });
    printFigures(`${count.toLocaleString('en-US')} small jobs on ${place}, as ${shape}`, figures);
    printRatio(`Jobs a second / bare ${peer}`, figures.spaceunit.jobsPerSecond / figures[peer].jobsPerSecond, {
      atLeast: 0.7,
    });
  }
}
await server.stop();
