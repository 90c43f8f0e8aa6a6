import assert from 'node:assert/strict';
import { Redis } from 'ioredis';
import { EmbeddedSpace, EntryRejectedError, GigaSpace, PollingContainer, SpaceDocument, SQLQuery } from 'spaceunit';
import { HOST } from '../support/servers/server.ts';
import { report } from './harness.ts';

const logger = { debug() {}, info() {}, warn() {}, error() {} };
const range = (count, from = 0) => Array.from({ length: count }, (_, place) => from + place);
const event = (id, properties = {}) => new SpaceDocument('Event', { id, ...properties });

/** All takes wait, and their entries come one by one, each after the last was taken. */
async function waitingTakes(gigaSpace, count, templateOf) {
  let onTaken;
  const takes = range(count).map((id) => gigaSpace.take(templateOf(id), { timeout: 600_000 }).finally(() => onTaken()));
  for (const id of range(count).reverse()) {
    const taken = new Promise((resolve) => (onTaken = resolve));
    await Promise.all([taken, gigaSpace.write(event(id, { key: `key-${id}` }))]);
  }
  assert.equal(new Set((await Promise.all(takes)).map(({ properties }) => properties.id)).size, count);
}

async function withContainer(gigaSpace, listener, work) {
  const options = { template: 'Event', useFifoGrouping: true, batchSize: 10, maxAttempts: 1, recoveryInterval: 1 };
  const container = new PollingContainer({ gigaSpace, logger, listener, ...options });
  await container.start();
  await work(container);
  await container.stop();
}

const WORKLOADS = {
  'takes by id': (gigaSpace, count) => waitingTakes(gigaSpace, count, (id) => new SQLQuery('Event', 'id = ?', id)),
  'takes by property': (gigaSpace, count) =>
    waitingTakes(gigaSpace, count, (id) => new SQLQuery('Event', 'key = ?', `key-${id}`)),
  'takes of anything': (gigaSpace, count) => waitingTakes(gigaSpace, count, () => 'Event'),

  /** Every other group's entry is parked while the rest are handled. Then each is replayed by its id. */
  async 'parked entries'(gigaSpace, count) {
    let isMended = false;
    const listener = ({ properties }) => {
      if (!isMended && properties.id % 2 === 1) throw new EntryRejectedError('bad');
    };
    await gigaSpace.writeMultiple(range(2 * count).map((id) => event(id, { group: id })));
    await withContainer(gigaSpace, listener, async (container) => {
      await container.idle();
      const parked = await container.parked();
      assert.equal(parked.length, count);
      isMended = true;
      for (const { id } of parked) assert.equal(await container.replay([id]), 1);
      await container.idle();
      assert.equal(container.stats().processed, 2 * count);
    });
  },

  /** Each parked entry keeps another waiting, while as many more arrive one by one in other groups. */
  async 'groups behind parked entries'(gigaSpace, count) {
    let onHandled;
    const listener = ({ properties }) => {
      if (properties.id < count) throw new EntryRejectedError('bad');
      onHandled();
    };
    await gigaSpace.writeMultiple(range(2 * count).map((id) => event(id, { group: id % count })));
    await withContainer(gigaSpace, listener, async (container) => {
      await container.idle();
      for (const id of range(count, 2 * count)) {
        await Promise.all([new Promise((resolve) => (onHandled = resolve)), gigaSpace.write(event(id, { group: id }))]);
      }
      await container.idle();
      assert.deepEqual([container.stats().processed, container.stats().parked], [count, count]);
    });
  },

  /** A container drains groups of five entries each, which were written in turns. */
  async 'FIFO groups'(gigaSpace, count) {
    await gigaSpace.writeMultiple(range(5 * count).map((id) => event(id, { group: id % count })));
    await withContainer(
      gigaSpace,
      () => {},
      async (container) => {
        await container.idle();
        assert.equal(container.stats().processed, 5 * count);
      },
    );
  },
};

await report(async (workload, grid, port, few) => {
  const client = new Redis({ host: HOST, port });
  async function cpuSoFar() {
    const info = await client.info('cpu');
    const seconds = [...info.matchAll(/^used_cpu_(?:sys|user):([\d.]+)/gm)].map(([, figure]) => Number(figure));
    const { user, system } = process.cpuUsage();
    return [(user + system) / 1000, 1000 * (seconds[0] + seconds[1])];
  }

  async function cpuFor(count) {
    await client.flushall();
    const space = new EmbeddedSpace({ name: 'growth', grid, logger });
    await space.open();
    const gigaSpace = new GigaSpace({ space });
    const shape = workload.startsWith('takes') ? { indexes: [{ paths: ['key'] }] } : { fifoGroupingProperty: 'group' };
    await gigaSpace.registerType({ typeName: 'Event', idProperty: 'id', ...shape });
    const before = await cpuSoFar();
    await WORKLOADS[workload](gigaSpace, count);
    const after = await cpuSoFar();
    await space.destroy();
    return after.map((figure, place) => figure - before[place]);
  }

  for (const _ of range(3)) await cpuFor(few);
  const [clientFew, serverFew] = await cpuFor(few);
  const [clientMany, serverMany] = await cpuFor(10 * few);
  return { clientFew, clientMany, serverFew, serverMany };
});
