import { expect } from 'chai';
import { GigaSpaceContext, SpaceDocument, SpaceRouting, TaskGigaSpace } from 'spaceunit';
import { useGrid } from '../grid/rig.ts';
import { closeSpaces, openSpace } from '../support/spaces.ts';
import { failureOf } from './rig.ts';

const types = [{ typeName: 'Sale', idProperty: 'id', routingProperty: 'shop' }];
const sale = (id, shop = id % 3) => new SpaceDocument('Sale', { id, shop });
const SALES = [0, 1, 2, 4, 5, 8].map((id) => sale(id));

class Count {
  @TaskGigaSpace gigaSpace;
  async execute() {
    await Promise.resolve();
    return this.gigaSpace.count('Sale');
  }
}

class CountAll extends Count {
  reduce(results) {
    return results.map(({ data, error }) => error?.message ?? data);
  }
}

describe('gigaSpace.execute in memory', () => {
  afterEach(closeSpaces);

  it('runs a task on the one partition, with or without routing and reduce', async () => {
    const { gigaSpace } = await openSpace({ types });
    await gigaSpace.writeMultiple(SALES);
    expect(await gigaSpace.execute(new Count())).to.equal(6);
    expect(await gigaSpace.execute(new Count(), { routing: 'any' })).to.equal(6);
    expect(await gigaSpace.execute(new CountAll())).to.eql([6]);
  });

  it('fills what @GigaSpaceContext marks, except a GigaSpace that was given by name', async () => {
    const { gigaSpace } = await openSpace({ types });
    class Marked {
      @GigaSpaceContext bare;
      @GigaSpaceContext('gigaSpace') named;
      @GigaSpaceContext({ name: 'other' }) given = gigaSpace;
      @GigaSpaceContext use(own) {
        this.used = own;
      }
      execute(own) {
        return [this.bare, this.named, this.used, this.given].map((one) => one === own);
      }
    }
    expect(await gigaSpace.execute(new Marked())).to.eql([true, true, true, false]);
  });

  it("joins the caller's transaction", async () => {
    const { gigaSpace, manager } = await openSpace({ types });
    const work = async () => {
      await gigaSpace.execute({ execute: (own) => own.write(sale(1)) });
      expect(await gigaSpace.count('Sale')).to.equal(1);
      throw new Error('undo');
    };
    expect((await failureOf(manager.execute(work))).message).to.equal('undo');
    expect(await gigaSpace.count('Sale')).to.equal(0);
  });

  it('explains a wrong call', async () => {
    const { gigaSpace } = await openSpace({ types });
    expect((await failureOf(gigaSpace.execute({}))).message).to.include('A task is an object with execute()');
    expect((await failureOf(gigaSpace.execute(new Count(), { route: 1 }))).message).to.include('route is no option');
    expect((await failureOf(gigaSpace.execute(new Count(), { routing: 1 }, 2))).message).to.include('a plain value');
    expect((await failureOf(gigaSpace.execute(new Count(), { routing: {} }))).message).to.include('a plain value');
  });
});

describe('gigaSpace.execute on three partitions', () => {
  const rig = useGrid();

  for (const through of ['a proxy', 'an embedded space']) {
    it(`reaches one, some or all of them through ${through}`, async () => {
      const [first] = await Promise.all([1, 2, 3].map((instance) => rig.serve({ partitions: 3, instance, types })));
      await first.clustered.writeMultiple(SALES);
      const { gigaSpace } = through === 'a proxy' ? await rig.proxy() : first;
      class Routed extends Count {
        @SpaceRouting shop = 2;
      }
      class Private extends CountAll {
        @GigaSpaceContext('gigaSpace') gigaSpaceByName;
        #bonus = 10;
        async execute() {
          return (await super.execute()) + (await this.gigaSpaceByName.count('Sale')) * this.#bonus;
        }
      }
      expect(await gigaSpace.execute(new Count(), { routing: 4 })).to.equal(2);
      expect(await gigaSpace.execute(new Routed())).to.equal(3);
      expect(await gigaSpace.execute(new CountAll())).to.eql([1, 2, 3]);
      expect(await gigaSpace.execute(new CountAll(), { routing: [2, 0] })).to.eql([3, 1]);
      expect(await gigaSpace.execute(new Private())).to.eql([11, 22, 33]);
      expect((await failureOf(gigaSpace.execute(new Count()))).message).to.include('needs reduce(results)');

      const write = {
        execute: (own) => own.write(sale(7)).then(() => 'written'),
        reduce: (all) => new CountAll().reduce(all),
      };
      const outcomes = await gigaSpace.execute(write);
      expect(outcomes.map((text) => text.includes('belongs in partition 2') || text)).to.eql([true, 'written', true]);
    });
  }
});
