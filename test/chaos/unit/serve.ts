// The process under test: the unit in this folder, with a data directory, taking calls as JSON over loopback HTTP.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { ProcessingUnit, SpaceDocument, WriteMultipleError } from 'spaceunit';
import { propertiesOf, STREAMS } from '../entries.js';

const { host, port, options } = JSON.parse(process.argv[2]);
const unit = await ProcessingUnit.start(import.meta.dirname, options);
const gigaSpace = unit.getBean('gigaSpace');

async function byType(ask) {
  const answers = STREAMS.map(async ({ type }) => [type, await ask(unit.getBean(`${type}Archiver`), type)]);
  return Object.fromEntries(await Promise.all(answers));
}

const CALLS = {
  /** Answers with the places of the versions that were refused. The answer acknowledges all the others. */
  async write({ type, versions }) {
    try {
      await gigaSpace.writeMultiple(
        versions.map(([id, revision]) => new SpaceDocument(type, propertiesOf(id, revision))),
      );
      return [];
    } catch (error) {
      if (!(error instanceof WriteMultipleError)) throw error;
      return error.failures.map(({ index }) => index);
    }
  },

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
