import { expect } from 'chai';
import { ChangeSet, PollingContainer, SpaceDocument } from 'spaceunit';
import { idsOf, item } from '../support/spaces.js';
import { range, sorted, useGrid } from './rig.ts';

const job = (id) => new SpaceDocument('Job', { id });

describe("A listener's results on a grid", () => {
  const rig = useGrid();

  async function drain({ gigaSpace, logger }, jobs, listener, options = {}) {
    await gigaSpace.writeMultiple(range(jobs).map(job));
    const terms = { gigaSpace, logger, template: 'Job', batchSize: jobs, recoveryInterval: 20, ...options };
    const container = rig.own(new PollingContainer({ ...terms, listener }));
    await container.start();
    await container.idle();
    return container;
  }

  it('go to the server together, as each was when it was returned', async () => {
    const served = await rig.serve();
    const outsider = await rig.proxy();
    const [shared, staged] = [{ last: -1 }, []];
    await drain(served, 20, async ({ properties: { id } }) => {
      staged.push(await outsider.gigaSpace.count('Item', { isolation: 'dirty-read' }));
      shared.last = id;
      return item(id, { shared });
    });
    expect(staged).to.eql(range(20).fill(0));
    expect(await served.gigaSpace.readMultiple('Item')).to.eql(
      range(20).map((id) => item(id, { shared: { last: id } })),
    );
  });

  it('are seen by the calls that later listeners of the batch make', async () => {
    const served = await rig.serve();
    await drain(served, 12, async ({ properties: { id } }, gigaSpace) => {
      if (id % 3 === 1) return gigaSpace.change(item(0), new ChangeSet().increment('n'));
      const { n = 0 } = (await gigaSpace.readById('Item', 0))?.properties ?? {};
      return item(0, { n: n + 1 });
    });
    expect(await served.gigaSpace.readById('Item', 0)).to.eql(item(0, { n: 12 }));
  });

  it('are not written over what a later listener writes itself', async () => {
    const served = await rig.serve();
    await drain(served, 2, async ({ properties: { id } }, gigaSpace) =>
      id === 0 ? item(0, { by: 'result' }) : (await gigaSpace.write(item(0, { by: 'call' }))).id,
    );
    expect(await served.gigaSpace.readById('Item', 0)).to.eql(item(0, { by: 'call' }));
  });

  it('have only the entry parked whose result is refused', async () => {
    const served = await rig.serve();
    await served.gigaSpace.write(item(4));
    const container = await drain(served, 8, ({ properties }) => item(properties.id), { updateOrWrite: false });
    const [parked, ...others] = await container.parked();
    expect([parked.id, parked.error.name, others]).to.eql([4, 'EntryAlreadyInSpaceError', []]);
    expect(sorted(idsOf(await served.gigaSpace.readMultiple('Item')))).to.eql(range(8));
  });

  it('may be one versioned object, returned again and again', async () => {
    const served = await rig.serve({ types: [{ typeName: 'Item', idProperty: 'id', optimisticLock: true }] });
    const total = item(0, { n: 0 });
    await served.gigaSpace.write(total);
    const container = await drain(served, 5, () => total.setProperty('n', total.properties.n + 1));
    expect(container.stats().failures).to.equal(0);
    expect((await served.gigaSpace.readById('Item', 0)).properties.n).to.equal(5);
  });
});

describe('A change of many entries on a grid', () => {
  const rig = useGrid();

  it('ends, and misses none, while another process keeps updating them', async () => {
    const { gigaSpace } = await rig.serve();
    const other = await rig.proxy();
    const size = 2000;
    await gigaSpace.writeMultiple(range(size).map((id) => item(id, { n: 0 })));
    let isOver = false;
    const updating = range(4).map(async (start) => {
      for (let id = start; !isOver; id = (id + 404) % size) {
        await other.gigaSpace.change(item(id), new ChangeSet().increment('m'), { timeout: 60_000 });
      }
    });
    try {
      expect(await gigaSpace.change('Item', new ChangeSet().increment('n'), { timeout: 60_000 })).to.equal(size);
    } finally {
      isOver = true;
      await Promise.all(updating);
    }
    expect(await gigaSpace.aggregate('Item', { min: { min: 'n' }, max: { max: 'n' } })).to.eql({ min: 1, max: 1 });
  });
});
