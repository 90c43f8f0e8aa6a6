import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'chai';
import { ArchivePollingContainer, SqliteArchiveOperationHandler, UnavailableError } from 'spaceunit';
import { job, range, until } from '../events/rig.ts';
import { describeEachEngine } from '../support/spaces.js';
import { writeUnit } from '../support/unit.ts';

/** A built-in handler whose store only notes its batches. */
class Noting extends SqliteArchiveOperationHandler {
  sizes: number[] = [];
  ids: number[] = [];
  inFlight = 0;
  mostInFlight = 0;
  failsAt = Infinity;
  /** No write ends until so many have been in flight together. */
  waitsFor = 1;

  constructor() {
    super({ file: join(writeUnit(undefined), 'unused.db') });
  }

  async open() {
    const write = async ({ rows }) => {
      if (this.sizes.push(rows.length) === this.failsAt) throw new UnavailableError('down');
      this.mostInFlight = Math.max(this.mostInFlight, ++this.inFlight);
      await delay(5);
      await until(() => this.mostInFlight >= this.waitsFor);
      this.inFlight--;
      this.ids.push(...rows.map(({ id }) => id));
    };
    return { write, highestStamp: async () => 0, recordStamp() {}, explain: (error) => error, close() {} };
  }
}

describeEachEngine('an archive container that follows its backlog', (open) => {
  async function drain(
    count,
    { type = {}, properties = (_id) => ({}), archiveHandler = new Noting(), ...options } = {},
  ) {
    const { gigaSpace, logger } = await open({ types: [{ typeName: 'Job', idProperty: 'id', ...type }] });
    await gigaSpace.writeMultiple(range(count).map((id) => job(id, properties(id))));
    const container = new ArchivePollingContainer({ gigaSpace, archiveHandler, logger, template: 'Job', ...options });
    try {
      await container.start();
      await container.idle();
      expect(container.stats().archived).to.equal(count);
    } finally {
      await container.destroy();
    }
    return archiveHandler;
  }

  it('begins with 50 entries, and then has larger batches and up to four of them', async () => {
    const { sizes, mostInFlight } = await drain(1500, { archiveHandler: Object.assign(new Noting(), { waitsFor: 4 }) });
    expect(sizes[0]).to.equal(50);
    expect(Math.max(...sizes)).to.be.within(100, 2000);
    expect(mostInFlight).to.equal(4);
  });

  it('keeps to the size and the consumers that it is given', async () => {
    const { sizes, mostInFlight } = await drain(300, { batchSize: 60, concurrentConsumers: 1 });
    expect(sizes).to.eql([60, 60, 60, 60, 60]);
    expect(mostInFlight).to.equal(1);
  });

  it('has one batch in flight for a type in FIFO order', async () => {
    const { ids, mostInFlight } = await drain(400, { type: { fifo: 'all' } });
    expect(ids).to.eql(range(400));
    expect(mostInFlight).to.equal(1);
  });

  it('makes smaller batches of large entries', async () => {
    const { sizes } = await drain(100, { properties: () => ({ text: 'x'.repeat(120_000) }), concurrentConsumers: 1 });
    expect(Math.max(...sizes.slice(1))).to.be.below(50);
  });

  it('cuts a batch short when large entries follow small ones, and keeps their order', async () => {
    const text = 'x'.repeat(1_000_000);
    const properties = (id) => (id < 150 ? {} : { text });
    const { sizes, ids } = await drain(175, { type: { fifo: 'all' }, properties });
    expect(sizes.slice(0, 2)).to.eql([50, 100]);
    expect(Math.max(...sizes.slice(2))).to.be.below(10);
    expect(ids).to.eql(range(175));
  });

  it('gives copies to a built-in handler that is wrapped later', async () => {
    const { gigaSpace, logger } = await open();
    const archiveHandler = new Noting();
    const container = new ArchivePollingContainer({
      gigaSpace,
      archiveHandler,
      logger,
      template: 'Job',
      recoveryInterval: 1,
    });
    const seen: number[] = [];
    archiveHandler.archive = async ([entry]) => {
      if (seen.push(entry.properties.inner.count++) === 1) throw new UnavailableError('down');
    };
    await gigaSpace.write(job(1, { inner: { count: 0 } }));
    await container.start();
    await container.idle().finally(() => container.destroy());
    expect(seen).to.eql([0, 0]);
  });

  it('begins with 50 again after a failure', async () => {
    const archiveHandler = Object.assign(new Noting(), { failsAt: 3 });
    const { sizes } = await drain(400, { archiveHandler, concurrentConsumers: 1 });
    expect(sizes[3]).to.equal(50);
  });

  it('gives each of several archives its own pace, and any other handler 50 entries at a time', async () => {
    const sizes: number[] = [];
    const own = { supportsBatchArchiving: () => true, archive: (entries) => void sizes.push(entries.length) };
    const { builtIn } = await drain(600, { archiveHandler: { builtIn: new Noting(), own } });
    expect(Math.max(...builtIn.sizes)).to.be.above(50);
    expect(Math.max(...sizes)).to.equal(50);
  });
});
