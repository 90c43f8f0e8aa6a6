// The CPU time of the client and of the Valkey server, for some work and for ten times that work. Each figure comes from
// a fresh process, which first does the smaller work three times so that its code is warm.
// The workloads are in grid-growth-contender.ts.
import { startValkey } from '../support/servers/index.ts';
import { measureIn, medians, printFigures, printRatio } from './harness.ts';

const CONTENDER = new URL('grid-growth-contender.ts', import.meta.url);
const FEW = Math.round(100 * Number(process.env.BENCH_SCALE ?? 1));
const WORKLOADS = [
  'takes by id',
  'takes by property',
  'takes of anything',
  'parked entries',
  'groups behind parked entries',
  'FIFO groups',
];

const server = await startValkey();
const grid = `${server.url}?durability=none`;
const figures = await medians(
  Object.fromEntries(WORKLOADS.map((name) => [name, () => measureIn(CONTENDER, name, grid, server.port, FEW)])),
);
await server.stop();

printFigures(`Milliseconds of CPU for ${FEW} and for ${10 * FEW}`, figures);
for (const [name, { clientFew, clientMany, serverFew, serverMany }] of Object.entries(figures)) {
  printRatio(`${name}, client`, clientMany / clientFew, { atMost: 13 });
  printRatio(`${name}, server`, serverMany / serverFew, { atMost: 13 });
}
