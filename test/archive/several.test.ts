import { expect } from 'chai';
import { ChangeSet, NotifyContainer, SetupError, SQLQuery } from 'spaceunit';
import { failureOf, gate, job, range, sorted, until, useRig } from '../events/rig.ts';
import { describeEachStore } from '../support/spaces.ts';
import { archiveOf, archiving, ledgerOf } from './several-rig.ts';

describeEachStore('A container with several archives', (open) => {
  const rig = useRig(open);
  let a, b;
  beforeEach(() => ([a, b] = [archiveOf(), archiveOf()]));
  const start = (more = {}) => rig.start(...archiving({ a, b }, more));
  const ledger = () => ledgerOf(rig.gigaSpace.space);
  const done = (container, name, count) => until(() => container.stats().archives[name].archived === count);
  const parkedBy = async (container) =>
    (await container.parked()).map(({ id, archive, error }) => [id, archive, error.message]);

  it('gives each of them every match once and in order, and then removes it', async () => {
    await rig.write(range(300), (id) => ({ due: id < 250 }));
    const container = await start({ template: new SQLQuery('Job', 'due = true') });
    await container.idle();
    expect([a.ids(), b.ids()]).to.eql([range(250), range(250)]);
    expect(await ledger()).to.eql({ written: 300, waiting: 50, archived: 250 });
    expect(container.stats()).to.include({ state: 'running', archived: 250, inFlight: 0 });
  });

  it('gives none an entry twice, however many consumers run', async () => {
    const container = await start({ concurrentConsumers: 4, batchSize: 7, lingerTime: 2 });
    for (const part of range(10)) await rig.write(range(40, 40 * part));
    await container.idle();
    expect([sorted(a.ids()), sorted(b.ids())]).to.eql([range(400), range(400)]);
    expect(Math.max(...a.calls)).to.equal(7);
  });

  it('goes on with one while the other is down, and keeps the entries as they were written', async () => {
    b.isDown = true;
    const container = await start();
    await rig.write(range(200));
    await done(container, 'a', 200);
    const { failures } = container.stats();
    await until(() => container.stats().failures > failures + 1);
    expect(await ledger()).to.eql({ written: 200, waiting: 200 });
    expect(Reflect.ownKeys((await rig.gigaSpace.readById('Job', 7)).properties)).to.eql(['id']);
    const { state, archived, archives } = container.stats();
    expect([state, archived, archives.a.state, archives.a.failures]).to.eql(['retrying', 0, 'running', 0]);
    expect(archives.b.lastError.message).to.equal('It is down');

    const repeats = [];
    b.before = (_entries, { redelivery }) => repeats.push(redelivery);
    b.isDown = false;
    await container.idle();
    expect([a.ids(), b.ids()]).to.eql([range(200), range(200)]);
    expect(repeats).to.eql([true, false, false, false]);
    expect(await ledger()).to.eql({ written: 200, archived: 200 });
  });

  it('keeps no entry from the other, nor from writers, while one hangs', async () => {
    const { open: release, opened } = gate();
    b.before = () => opened;
    await rig.write(range(120));
    const container = await start({ concurrentConsumers: 4 });
    await done(container, 'a', 120);
    await rig.gigaSpace.write(job(0, { n: 1 }));
    await done(container, 'a', 121);
    expect(b.calls).to.eql([50, 50, 20]);
    release();
    await container.idle();
    for (const { stored } of [a, b]) expect(stored.filter(({ id }) => id === 0)).to.eql([{ id: 0 }, { id: 0, n: 1 }]);
    expect(await ledger()).to.eql({ written: 121, archived: 120, replaced: 1 });
  });

  it('gives all the new version of an entry that is updated in any way while one is down', async () => {
    b.isDown = true;
    const container = await start();
    await rig.write(range(4), () => ({ n: 0, at: new Date(0) }));
    await done(container, 'a', 4);
    await rig.gigaSpace.write((await rig.gigaSpace.readById('Job', 0)).setProperty('n', 1));
    await rig.gigaSpace.change(job(1), new ChangeSet().increment('n', 1));
    await rig.gigaSpace.write(job(2, { n: 1 }), { mode: 'partial-update' });
    await rig.gigaSpace.write((await rig.gigaSpace.takeById('Job', 3)).setProperty('n', 1));
    await done(container, 'a', 8);
    b.isDown = false;
    await container.idle();
    const newest = range(4).map((id) => ({ id, n: 1, at: new Date(0) }));
    expect([a.stored.slice(4), b.stored]).to.eql([newest, newest]);
  });

  it("does not take an archive's progress for a change, nor a property for progress", async () => {
    const heard = [];
    const listener = ({ properties }) => void heard.push(properties.id);
    const watcher = await rig.start(NotifyContainer, { listener, notify: { write: true, update: true } });
    b.isDown = true;
    const container = await start();
    await rig.gigaSpace.write(job(1, { 'spaceunit:marks': { 'archiver/a': 'stored' } }));
    await done(container, 'a', 1);
    await watcher.idle();
    expect(heard).to.eql([1]);
  });

  it('parks what one rejects under its name, and replays it to that one', async () => {
    a.refuses = ({ id }) => id === 3;
    await rig.write(range(6));
    const container = await start();
    await container.idle();
    expect(await parkedBy(container)).to.eql([[3, 'a', 'a: No good']]);
    expect(await ledger()).to.eql({ written: 6, archived: 5, parked: 1 });
    const { parked, archives } = container.stats();
    expect([parked, archives.a.parked, archives.b.parked]).to.eql([1, 1, 0]);

    a.refuses = () => false;
    expect(await container.replay(3)).to.equal(1);
    await container.idle();
    expect([a.ids(), b.ids()]).to.eql([[0, 1, 2, 4, 5, 3], range(6)]);
    expect(await ledger()).to.eql({ written: 6, archived: 6 });
  });

  it('parks it once the other is back and has it, and once if both reject it', async () => {
    [a.refuses, b.refuses, b.isDown] = [({ id }) => id < 2, ({ id }) => id === 1, true];
    await rig.write(range(3));
    const container = await start();
    await until(() => a.calls.length === 5 && container.stats().archives.a.suspects === 0);
    b.isDown = false;
    await container.idle();
    expect(rig.logged('warn').join()).to.match(/a gave up on Job 0 .*parked once every archive has answered/);
    expect(await parkedBy(container)).to.have.deep.members([
      [0, 'a', 'a: No good'],
      [1, 'a', 'a: No good; b: No good'],
    ]);
    expect(a.calls).to.have.length(5);

    a.refuses = b.refuses = () => false;
    expect([await container.discard(0), await container.replay()]).to.eql([1, 1]);
    await container.idle();
    expect(a.ids()).to.eql([2, 1]);
    expect(b.ids()).to.eql([0, 2, 1]);
  });

  it('holds a FIFO group back only for the archive that rejects its head', async () => {
    [a.refuses, b.isDown] = [({ id }) => id === 2, true];
    await rig.write(range(8), (id) => ({ group: id % 2 }));
    const container = await start({ useFifoGrouping: true, concurrentConsumers: 3, batchSize: 1 });
    await until(() => a.stored.length === 5 && container.stats().archives.a.state === 'running');
    b.isDown = false;
    await container.idle();
    const inGroup = (archive, group) => archive.ids().filter((id) => id % 2 === group);
    expect([inGroup(a, 0), inGroup(a, 1), inGroup(b, 0)]).to.eql([[0], [1, 3, 5, 7], [0, 2, 4, 6]]);

    a.refuses = () => false;
    await container.replay();
    await container.idle();
    expect(inGroup(a, 0)).to.eql([0, 2, 4, 6]);
    expect(await ledger()).to.eql({ written: 8, archived: 8 });
  });

  it('does not count as archived what an exception handler let go for one', async () => {
    b.refuses = ({ id }) => id === 1;
    await rig.write(range(3));
    const container = await start({ exceptionHandler() {} });
    await container.idle();
    expect(a.ids()).to.eql(range(3));
    expect(await ledger()).to.eql({ written: 3, archived: 2, letGo: 1 });
  });

  for (const useFifoGrouping of [false, true]) {
    it(`lets one gather a large batch while the other goes on${useFifoGrouping ? ', in FIFO groups' : ''}`, async () => {
      b = archiveOf({ batching: { bytes: 2 ** 30, maxWait: 600_000 } });
      const container = await start({ useFifoGrouping });
      await rig.write(range(400), (id) => ({ group: id % 3 }));
      await done(container, 'a', 400);
      expect(b.calls).to.eql([]);
      await container.idle();
      expect(b.calls).to.eql([400]);
      expect(await ledger()).to.eql({ written: 400, archived: 400 });
    });
  }

  it('is refused beside a container that has only some of its archives', async () => {
    await start();
    const error = await failureOf(rig.start(...archiving(a, { name: 'other' })));
    expect(error).to.be.instanceOf(SetupError);
    expect(error.message).to.include('archive-handler="a, b"');
  });
});
