import assert from 'node:assert/strict';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import {
  ArchivePollingContainer,
  EmbeddedSpace,
  GigaSpace,
  PollingContainer,
  SpaceDocument,
  SQLQuery,
  UnavailableError,
} from 'spaceunit';
import { handler } from './databases/sqlite.js';
import { median, rateOf, report } from './harness.js';
import { tweetOf } from './tweets.js';

const MiB = 2 ** 20;
const USUAL_ROUNDS = 6;
const where = (clause, ...parameters) => new SQLQuery('Tweet', clause, ...parameters);
const logger = { debug() {}, info() {}, warn() {}, error() {} };

async function millisecondsOf(work) {
  return 1000 / (await rateOf(1, work));
}

await report(async (phase, dataDir, file, size, count) => {
  const space = new EmbeddedSpace({ name: 'bench', dataDir, types: [{ typeName: 'Tweet', idProperty: 'Id' }], logger });
  const opening = await millisecondsOf(() => space.open());
  const gigaSpace = new GigaSpace({ space });
  const archiverTo = (archiveHandler) =>
    new ArchivePollingContainer({ gigaSpace, archiveHandler, template: where('Processed = true'), logger });

  const documentOf = (serial, processed = true) => {
    const tweet = tweetOf(serial, processed, serial);
    if (size > 1000) tweet.Text = Buffer.alloc(size, tweet.Text).toString();
    return new SpaceDocument('Tweet', tweet);
  };
  async function write(from, to, afterBatch = async () => {}) {
    for (const batch = Math.ceil(MiB / size); from < to; from += batch) {
      await gigaSpace.writeMultiple(
        Array.from({ length: Math.min(batch, to - from) }, (_, at) => documentOf(from + at)),
      );
      await afterBatch();
    }
  }
  async function drain(container) {
    const [entries, before] = [space.size, process.cpuUsage()];
    const rate = await rateOf(entries, () => container.start().then(() => container.idle()));
    const { user, system } = process.cpuUsage(before);
    await container.stop();
    assert.equal(space.size, 0);
    return { rate, cpu: ((user + system) / entries) * 1000 };
  }
  const memoryOf = (when) => {
    gc();
    return {
      [`heap ${when}, MiB`]: process.memoryUsage().heapUsed / MiB,
      [`most resident ${when}, MiB`]: process.resourceUsage().maxRSS / 1024,
    };
  };

  const PHASES = {
    async outage() {
      const archive = () => Promise.reject(new UnavailableError('The archive is down'));
      await archiverTo({ supportsBatchArchiving: () => true, archive }).start();
      let handled;
      const listener = () => void handled();
      await new PollingContainer({ gigaSpace, template: where('Processed = false'), listener }).start();
      const waits = [];
      const handleNewEntry = () =>
        new Promise((resolve) => {
          handled = resolve;
          void gigaSpace.write(documentOf(count + waits.length, false));
        });
      const rate = await rateOf(count, () =>
        write(0, count, async () => void waits.push(await millisecondsOf(handleNewEntry))),
      );
      await gigaSpace.clear(where('Processed = false'));
      return {
        'written a second': rate,
        'only on disk': space.onlyOnDisk.entries,
        'a new entry to its listener, median µs': median(waits) * 1000,
        ...memoryOf('in the outage'),
      };
    },

    async restart() {
      // The last of them may have been with its listener.
      await gigaSpace.clear(where('Processed = false'));
      const [middle, last] = [Math.floor(count / 2), count - 1].map((serial) => tweetOf(serial).Id);
      const QUERIES = {
        'by id': async () => assert.equal((await gigaSpace.readById('Tweet', middle)).properties.Id, middle),
        'count of all': async () => assert.equal(await gigaSpace.count('Tweet'), count),
        'count of one user': async () =>
          assert.equal(await gigaSpace.count(where("FromUser = 'user0'")), Math.ceil(count / 5000)),
        'the same again': () => QUERIES['count of one user'](),
        'the newest by ORDER BY': async () =>
          assert.equal((await gigaSpace.read(where('ORDER BY Timestamp DESC'))).properties.Id, last),
        'iterator over all': async () => {
          let next = 0;
          for await (const { properties } of gigaSpace.iterator('Tweet')) assert.equal(properties.Timestamp, next++);
          assert.equal(next, count);
        },
      };
      const figures = { 'restart, ms': opening };
      const delays = monitorEventLoopDelay();
      delays.enable();
      for (const [name, query] of Object.entries(QUERIES)) figures[`${name}, ms`] = await millisecondsOf(query);
      figures['longest pause in the queries, ms'] = delays.max / 1e6;
      Object.assign(figures, memoryOf('after the restart'));
      const { rate, cpu } = await drain(archiverTo(handler(file)));
      return { ...figures, 'drained a second': rate, 'CPU ns an entry': cpu, archived: count };
    },

    async usual() {
      const container = archiverTo(handler(file));
      const rounds = [];
      for (let round = 0; round < USUAL_ROUNDS; round++) {
        await write(round * count, (round + 1) * count);
        assert.equal(space.onlyOnDisk.entries, 0);
        rounds.push(await drain(container));
      }
      // The first round opens the archive and warms the compiler.
      const [rate, cpu] = ['rate', 'cpu'].map((figure) => median(rounds.slice(1).map((round) => round[figure])));
      return { 'usually drained a second': rate, 'usual CPU ns an entry': cpu, archived: USUAL_ROUNDS * count };
    },
  };
  return PHASES[phase]();
});
