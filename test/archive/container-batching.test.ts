import { expect } from 'chai';
import { ArchivePollingContainer, SpaceDocument, SQLQuery, UnavailableError } from 'spaceunit';
import { idOf, job, range, sorted, until } from '../events/rig.ts';
import { describeEachEngine } from '../support/spaces.js';

const MEBIBYTE = 2 ** 20;
/** No test lasts so long, so whatever is archived did not wait this out. */
const HOUR = 3_600_000;

describeEachEngine('a container whose handler asks for large batches', (open) => {
  let gigaSpace, container, calls;
  const write = (ids, properties = {}) => gigaSpace.writeMultiple(ids.map((id) => job(id, properties)));
  const archived = () => container.stats().archived;

  async function start({ space = {}, batching = {}, attempt = (_entries, _context): unknown => 0, ...options } = {}) {
    const types = [{ typeName: 'Job', idProperty: 'id', fifoGroupingProperty: 'group' }];
    const opened = await open({ types, ...space });
    [gigaSpace, calls] = [opened.gigaSpace, []];
    const archiveHandler = {
      batching: { bytes: 100 * MEBIBYTE, maxWait: HOUR, ...batching },
      supportsBatchArchiving: () => true,
      async archive(entries, context) {
        await attempt(entries, context);
        calls.push(entries.map(idOf));
      },
    };
    const given = { gigaSpace, archiveHandler, logger: opened.logger, recoveryInterval: 20, template: 'Job' };
    container = new ArchivePollingContainer({ ...given, ...options });
    await container.start();
  }

  afterEach(() => container.destroy());

  it('hands over a batch when it is whole, whatever the batch size, and the rest when asked to be idle', async () => {
    await start({ batching: { bytes: MEBIBYTE }, batchSize: 10 });
    for (const first of range(10)) await write(range(100, first * 100), { text: 'x'.repeat(1000) });
    await until(() => calls.length === 2);
    expect(await gigaSpace.count('Job')).to.be.above(0);
    await container.idle();
    expect(calls).to.have.length(3);
    for (const ids of calls.slice(0, 2)) expect(ids.length).to.be.within(350, 500);
    expect(sorted(calls.flat())).to.eql(range(1000));
  });

  it('waits for longer than a transaction lasts, with its entries free to be read and replaced', async () => {
    await start({ batching: { maxWait: 1500 }, txTimeout: 1 });
    const began = performance.now();
    for (const id of [1, 2, 1, 2, 3]) await gigaSpace.write(job(id), { timeout: 0 });
    expect(await gigaSpace.count('Job')).to.equal(3);
    await until(() => archived() === 3);
    expect(performance.now() - began).to.be.at.least(1500);
    expect(calls.map(sorted)).to.eql([[1, 2, 3]]);
  });

  it('hands over what waits at a stop', async () => {
    await start();
    await write(range(3));
    await container.stop();
    expect(calls.map(sorted)).to.eql([[0, 1, 2]]);
    expect(await gigaSpace.count('Job')).to.equal(0);
  });

  for (const space of [{ capacity: 100 }, { capacityBytes: 40_000 }]) {
    it(`keeps no writer waiting at a ${Object.keys(space)[0]} that is less than a batch`, async () => {
      await start({ space });
      for (const id of range(500)) await gigaSpace.write(job(id), { timeout: HOUR });
      expect(Math.min(...calls.map((ids) => ids.length))).to.be.at.least(40);
    });
  }

  it('makes room when entries that it does not match fill the space', async () => {
    await start({ space: { capacity: 100 }, template: new SQLQuery('Job', 'id < 5') });
    await write(range(5));
    const others = range(100).map((id) => new SpaceDocument('Other', { id }));
    await gigaSpace.writeMultiple(others, { timeout: HOUR });
    expect(calls.map(sorted)).to.eql([range(5)]);
  });

  it('lets no lease end during the wait', async () => {
    await start();
    await gigaSpace.write(job(1), { lease: 3000 });
    await until(() => archived() === 1);
  });

  it('takes all of each FIFO group, in order', async () => {
    await start({ useFifoGrouping: true });
    await gigaSpace.writeMultiple(range(600).map((id) => job(id, { group: id % 3 })));
    await container.idle();
    expect(calls).to.have.length(1);
    expect(calls[0].filter((id) => id % 3 === 1)).to.eql(range(200).map((n) => n * 3 + 1));
  });

  it('does not wait again after an outage', async () => {
    let failures = 2;
    await start({
      batching: { bytes: 2000 },
      attempt: () => failures-- > 0 && Promise.reject(new UnavailableError('Down')),
    });
    await write(range(8));
    await until(() => archived() === 8);
  });

  it('halves a batch that outlasts its transaction, and does not go entry by entry', async () => {
    await start({ txTimeout: 1, attempt: (entries) => entries.length > 300 && new Promise(() => {}) });
    await write(range(400));
    await container.idle();
    expect(calls.length).to.be.within(2, 3);
    expect(sorted(calls.flat())).to.eql(range(400));
  });
});
