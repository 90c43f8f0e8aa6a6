// What a polling container's writes cost on one Valkey, in a space of two partitions that one process serves.
// 20,000 jobs wait in the first partition, and are drained in batches of 100. Round trips are the steps that the
// server has run (its count of FCALL) for each batch, less the heartbeats of an idle space over the same time.
import { setTimeout as sleep } from 'node:timers/promises';
import { ChangeSet, EmbeddedSpace, GigaSpace, PollingContainer, SpaceDocument, TransactionManager } from 'spaceunit';
import { startValkey } from '../support/servers/index.js';
import { medians, printFigures } from './harness.js';

const JOBS = 20_000 * Number(process.env.BENCH_SCALE ?? 1);
const BATCH = 100;
const IDLE_TIME = 1000;

const logger = { debug() {}, info() {}, warn: console.error, error: console.error };
const types = ['Job', 'Result', 'Counter'].map((typeName) => ({ typeName, idProperty: 'id' }));
const result = (id) => new SpaceDocument('Result', { id, text: `the result of job ${id}` });

const LISTENERS = {
  'no result': () => {},
  'returns its result': (id) => result(id),
  'writes its result itself': (id, own) => own.write(result(id)).then(() => {}),
  'writes to the other partition': (id, _, all) => all.write(result(id + 1)).then(() => {}),
  'increments a counter there': (_, __, all) =>
    all.change(new SpaceDocument('Counter', { id: 1 }), new ChangeSet().increment('n'), { upsert: true }),
};

const server = await startValkey({ crashSafe: true });
const steps = async () => Number(/fcall:calls=(\d+)/.exec(await server.command('INFO', 'commandstats'))[1]);

async function measure(listen) {
  await server.command('FLUSHALL');
  const terms = { name: 'bench', grid: server.url, partitions: 2, types, logger };
  const spaces = [1, 2].map((instance) => new EmbeddedSpace({ ...terms, instance }));
  for (const space of spaces) await space.open();
  const transactionManager = new TransactionManager();
  const [own, all] = [false, true].map(
    (clustered) => new GigaSpace({ space: spaces[0], transactionManager, clustered }),
  );
  await all.writeMultiple(Array.from({ length: JOBS }, (_, n) => new SpaceDocument('Job', { id: 2 * n })));
  const listener = ({ properties }) => listen(properties.id, own, all);
  const container = new PollingContainer({ gigaSpace: own, template: 'Job', batchSize: BATCH, listener, logger });

  const idleFrom = await steps();
  await sleep(IDLE_TIME);
  const [from, began] = [await steps(), performance.now()];
  await container.start();
  await container.idle();
  for (const space of spaces) await space.forwarding.idle();
  const time = performance.now() - began;
  const trips = (await steps()) - from - ((from - idleFrom) * time) / IDLE_TIME;

  await container.stop();
  for (const space of spaces) await space.destroy();
  return { 'round trips a batch': trips / (JOBS / BATCH), 'jobs a second': (JOBS / time) * 1000 };
}

try {
  const contenders = Object.entries(LISTENERS).map(([name, listen]) => [name, () => measure(listen)]);
  printFigures(`A listener, in batches of ${BATCH}`, await medians(Object.fromEntries(contenders)));
} finally {
  await server.stop();
}
