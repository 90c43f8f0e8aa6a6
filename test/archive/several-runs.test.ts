import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { GigaSpace, SpaceProxy } from 'spaceunit';
import { job, range, sorted, until } from '../events/rig.ts';
import { serverOrSkip, sharedValkey } from '../support/servers/index.ts';
import { closeSpaces, openSpace, temporaryFolder } from '../support/spaces.ts';
import { recordingLogger } from '../support/unit.ts';
import { archiveOf, archiving, ledgerOf } from './several-rig.ts';

const types = [{ typeName: 'Job', idProperty: 'id' }];
const running = [];

async function start(gigaSpace, handlers) {
  const [Container, options] = archiving(handlers, { template: 'Job', recoveryInterval: 20 });
  running.push(new Container({ gigaSpace, logger: recordingLogger(), ...options }));
  await running.at(-1).start();
  return running.at(-1);
}

async function endRun() {
  for (const one of running.splice(0).reverse()) await one.destroy();
}

const onGrid = async (test) => ({ name: `test-${randomUUID()}`, grid: (await serverOrSkip(test, sharedValkey)).url });

for (const [kind, homeOf] of Object.entries({
  'on disk': () => ({ dataDir: temporaryFolder() }),
  'on Valkey': onGrid,
})) {
  describe(`The next run of a container with several archives, ${kind}`, () => {
    let home, a, b, c;
    async function run(handlers) {
      await endRun();
      const { space, gigaSpace } = await openSpace({ ...home, types });
      running.push(space);
      return { space, gigaSpace, container: await start(gigaSpace, handlers) };
    }

    /** Leaves 0 to 59 with a and b and not with c, and 60 parked by c. Odd ids are not stored as JSON. */
    beforeEach(async function () {
      home = await homeOf(this);
      [a, b, c] = range(3).map(() => archiveOf());
      c.refuses = ({ id }) => id === 60;
      const { gigaSpace, container } = await run({ a, b, c });
      await gigaSpace.write(job(60));
      await container.idle();
      c.isDown = true;
      await gigaSpace.writeMultiple(range(60).map((id) => job(id, id % 2 ? { at: new Date(id) } : {})));
      await until(() => a.stored.length + b.stored.length === 122);
      await endRun();
      [a, b, c] = range(3).map(() => archiveOf());
    });
    afterEach(() => endRun().then(closeSpaces));

    it('gives each only what it lacks, in whatever order they are named', async () => {
      const { space, container } = await run({ c, b, a });
      await container.idle();
      expect((await container.parked()).map(({ id, archive }) => [id, archive])).to.eql([[60, 'c']]);
      await container.replay();
      await container.idle();
      expect([a.calls, b.calls, sorted(c.ids())]).to.eql([[], [], range(61)]);
      expect(c.stored.find(({ id }) => id === 7)).to.eql({ id: 7, at: new Date(7) });
      expect(await ledgerOf(space)).to.eql({ written: 61, archived: 61 });
    });

    it('lets go of what waited only for one that is removed', async () => {
      const { space, container } = await run({ a, b });
      await container.idle();
      expect([a.calls, b.calls]).to.eql([[], []]);
      expect(await ledgerOf(space)).to.eql({ written: 61, archived: 61 });
    });

    it('gives one that is added, or renamed, all that is still there', async () => {
      const { space, container } = await run({ a, b, d: c });
      await container.idle();
      expect([a.calls, sorted(c.ids())]).to.eql([[], range(61)]);
      expect(await ledgerOf(space)).to.eql({ written: 61, archived: 61 });
    });

    it('gives a single one all that waits, and several what that has parked', async () => {
      a.refuses = ({ id }) => id === 0;
      await (await run(a)).container.idle();
      expect(sorted(a.ids())).to.eql(range(59, 1));
      const { space, container } = await run({ b, d: c });
      await container.idle();
      expect(sorted(c.ids())).to.eql([0, 60]);
      expect(await ledgerOf(space)).to.eql({ written: 61, archived: 61 });
    });

    it('refuses a list of handlers that only their order tells apart', async () => {
      const { gigaSpace } = await openSpace({ ...home, types });
      const error = await start(gigaSpace, [a, b]).catch((thrown) => thrown);
      expect(error.message).to.include('must name its handlers');
    });
  });
}

describe('A container with several archives, in two clients of a space with partitions', () => {
  afterEach(() => endRun().then(closeSpaces));

  it('works in one at a time, and in the other when that has stopped', async function () {
    const home = await onGrid(this);
    const routed = [{ ...types[0], routingProperty: 'region' }];
    for (const instance of [1, 2]) await openSpace({ ...home, types: routed, partitions: 2, instance });
    const [a, b] = [archiveOf(), archiveOf({})];
    const clients = [];
    for (const space of range(2).map(() => new SpaceProxy({ ...home, logger: recordingLogger() }))) {
      running.push(space);
      await space.open();
      const gigaSpace = new GigaSpace({ space });
      clients.push({ space, gigaSpace, container: await start(gigaSpace, { a, b }) });
    }
    const [first, second] = clients;
    b.isDown = true;
    await second.gigaSpace.writeMultiple(range(200).map((id) => job(id, { region: id % 3 })));
    await until(() => a.stored.length >= 200);
    expect(second.container.stats().state).to.equal('standing-by');

    await first.container.stop();
    b.isDown = false;
    await second.container.idle();
    expect([sorted(a.ids()), sorted(b.ids())]).to.eql([range(200), range(200)]);
    expect(await ledgerOf(second.space)).to.eql({ written: 200, archived: 200 });
  });
});
