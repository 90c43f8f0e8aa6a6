// Runs small jobs (each adds two numbers) and gets every result back to the caller: on two threads, against bare piscina,
// and on two nodes, against two bare BullMQ workers. Each contender is a fresh process, and warms up on a fifth as many.
// spaceunit batches by itself, so each peer runs twice: bare, with one job a message, which is what the target is about,
// and behind a few lines that batch, which shows what the rest of spaceunit costs. The peers are given no timeouts.
// piscina waits on atomics, its fastest mode. BullMQ has a concurrency of 100, adds in bulk where it can, removes what
// is complete, and reports through QueueEvents. BENCH_SCALE multiplies the numbers of jobs.
import { startValkey } from '../support/servers/valkey.ts';
import { measureIn, medians, printFigures, printRatio } from './harness.js';

const SCALE = Number(process.env.BENCH_SCALE ?? 1);
const PLACES = [
  { place: 'two threads', peer: 'piscina', jobs: 24_000 },
  { place: 'two nodes', peer: 'BullMQ', jobs: 4000 },
];

const SHAPES = [
  { shape: 'one task', title: 'as one task' },
  { shape: 'a task each', title: 'as a task each, 200 at once' },
  { shape: 'a task each, with a timeout', title: 'as a task each with a timeout, 200 at once', peersOf: 'a task each' },
  // Nothing can be batched here, so this is the time of a round trip.
  { shape: 'in turn', title: 'as a task each, one after the other' },
];

const server = await startValkey();
for (const { place, peer, jobs } of PLACES) {
  const url = peer === 'BullMQ' ? server.url : null;
  const batched = `${peer}, batched`;
  const measured = {};
  for (const { shape, title, peersOf } of SHAPES) {
    const count = Math.ceil(jobs * SCALE);
    const contender = (name) => async () => {
      await server.command('FLUSHALL');
      return measureIn(new URL('tasks-contender.ts', import.meta.url), name, shape, count, url);
    };
    const names = ['spaceunit', ...(peersOf ? [] : shape === 'in turn' ? [peer] : [peer, batched])];
    const own = await medians(Object.fromEntries(names.map((name) => [name, contender(name)])));
    const figures = (measured[shape] = { ...measured[peersOf], ...own });
    const ratioTo = (name) => figures.spaceunit.jobsPerSecond / figures[name].jobsPerSecond;
    printFigures(`${count.toLocaleString('en-US')} small jobs on ${place}, ${title}`, figures);
    printRatio(`Jobs a second / bare ${peer}`, ratioTo(peer), { atLeast: 0.7 });
    if (figures[batched]) printRatio(`Jobs a second / ${batched}`, ratioTo(batched));
  }
}
await server.stop();
