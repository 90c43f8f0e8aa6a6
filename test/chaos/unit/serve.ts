// The process under test: a unit, on disk or on a grid, taking calls as JSON over loopback HTTP.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { ProcessingUnit } from 'spaceunit';
import { GRID_STREAMS, STREAMS } from '../entries.js';
import { writeVersions } from './write.js';

const { host, port, root, options } = JSON.parse(process.argv[2]);
const unit = await ProcessingUnit.start(root, options);
const gigaSpace = unit.getBean('gigaSpace');

async function byType(ask) {
  const answers = (options.grid ? GRID_STREAMS : STREAMS).map(async ({ type, storedAs = type, writtenBehind }) => [
    type,
    await ask(
      unit.getBean(writtenBehind ? 'space.write-behind' : `${storedAs}Archiver`),
      writtenBehind ? undefined : storedAs,
    ),
  ]);
  return Object.fromEntries(await Promise.all(answers));
}

const CALLS = {
  write: (argument) => writeVersions(gigaSpace, argument),

  mode: () => gigaSpace.space.mode,

  archived: () => byType((container) => container.stats().processed),

  ledger: () => gigaSpace.space.ledger().catch(() => null),

  /** Rises with all work, so that equal answers of idle partitions show that none has given another any. */
  async activity() {
    await unit.idle();
    return unit.workers().reduce((sum, worker) => sum + worker.activity(), 0);
  },

  /** What is left once the containers have nothing more to do. */
  async leftovers() {
    await unit.idle();
    return byType(async (container, type) => ({
      waiting: type ? await gigaSpace.count(type) : 0,
      parked: (await container.parked()).map(({ id }) => id),
    }));
  },
};

// A call that throws ends the process, which the run reports as a crash.
async function answer(request, response) {
  const argument = await json(request);
  response.end(JSON.stringify(await CALLS[request.url.slice(1)](argument)));
}

createServer({ keepAliveTimeout: 0 }, (request, response) => void answer(request, response)).listen(port, host, () =>
  console.log('Taking calls'),
);
