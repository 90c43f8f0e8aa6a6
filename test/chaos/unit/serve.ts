// The process under test: the unit in this folder, on disk or on a grid, taking calls as JSON over loopback HTTP.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { ProcessingUnit } from 'spaceunit';
import { STREAMS } from '../entries.js';
import { writeVersions } from './write.js';

const { host, port, options } = JSON.parse(process.argv[2]);
const unit = await ProcessingUnit.start(import.meta.dirname, options);
const gigaSpace = unit.getBean('gigaSpace');

async function byType(ask) {
  const answers = STREAMS.map(async ({ type }) => [type, await ask(unit.getBean(`${type}Archiver`), type)]);
  return Object.fromEntries(await Promise.all(answers));
}

const CALLS = {
  write: (argument) => writeVersions(gigaSpace, argument),

  mode: () => gigaSpace.space.mode,

  archived: () => byType((container) => container.stats().archived),

  /** What is left once the containers have nothing more to do. */
  async leftovers() {
    await unit.idle();
    return byType(async (container, type) => ({
      waiting: await gigaSpace.count(type),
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
