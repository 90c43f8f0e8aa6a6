import { expect } from 'chai';
import {
  ChangeSet,
  EntryRejectedError,
  NotifyContainer,
  SimpleNotifyContainerConfigurer,
  SpaceDocument,
  SpaceFullError,
  SQLQuery,
  UnavailableError,
} from 'spaceunit';
import { gate, idOf, job, range, sorted, until, useRig } from './rig.ts';
import { describeEachEngine } from '../support/spaces.js';

describeEachEngine('notify container', (open) => {
  const rig = useRig(open);
  async function listen(options = {}, attempt = (_id): unknown => undefined) {
    const heard = [];
    const listener = async (event) => {
      await attempt(idOf(event));
      heard.push(idOf(event));
    };
    return { heard, container: await rig.start(NotifyContainer, { listener, ...options }) };
  }

  const flags = [
    [undefined, ['write']],
    [{ update: true }, ['rematched-update', 'matched-update']],
    [{ matchedUpdate: true }, ['matched-update']],
    [{ rematchedUpdate: true }, ['rematched-update']],
    [{ unmatched: true }, ['unmatched']],
    [{ write: true, take: true }, ['write', 'take']],
  ];
  for (const [notify, expected] of flags) {
    it(`hears ${expected.join(' and ')} with the flags ${JSON.stringify(notify)}`, async () => {
      const kinds = [];
      const listener = (_event, _gigaSpace, _transaction, { kind }) => void kinds.push(kind);
      const container = await rig.start(NotifyContainer, { notify, listener, template: new SQLQuery('Job', 'n > 0') });
      for (const n of [1, 2, 0, 3]) await rig.gigaSpace.write(job(1, { n }));
      await rig.gigaSpace.takeById('Job', 1);
      await container.idle();
      expect(kinds).to.eql(expected);
    });
  }

  it('hears of an expired lease', async () => {
    const { heard } = await listen({ notify: { leaseExpire: true } });
    await rig.gigaSpace.write(job(1), { lease: 5 });
    await until(() => heard.length > 0);
    expect(heard).to.eql([1]);
  });

  it('hears committed writes only, and leaves the entries in the space', async () => {
    const { heard, container } = await listen();
    const transaction = rig.transactionManager.begin();
    await transaction.run(() => rig.write([1]));
    await transaction.rollback();
    await rig.write([2, 3]);
    await container.idle();
    expect([heard, await rig.gigaSpace.count('Job')]).to.eql([[2, 3], 2]);
  });

  it('gathers batches by size, and by time', async () => {
    const batches = [];
    const listener = (events) => void batches.push(events.map(idOf));
    const container = await rig.start(NotifyContainer, { listener, batchSize: 3, batchTime: 30, passArrayAsIs: true });
    await rig.write(range(4));
    await container.idle();
    expect(batches).to.eql([[0, 1, 2], [3]]);
  });

  for (const [ignoreEventOnNullTake, expected] of [
    [true, [1]],
    [false, [1, 2]],
  ]) {
    it(`takes on notify, and ${ignoreEventOnNullTake ? 'skips' : 'delivers'} an event whose entry is gone`, async () => {
      const { open, opened } = gate();
      const { heard, container } = await listen({ performTakeOnNotify: true, ignoreEventOnNullTake }, () => opened);
      await rig.write([1, 2]);
      await rig.gigaSpace.takeById('Job', 2);
      open();
      await container.idle();
      expect([heard, await rig.gigaSpace.count('Job')]).to.eql([expected, 0]);
    });
  }

  it('parks an event that is rejected, with its entry still in the space, and replays it', async () => {
    let bad = 1;
    const attempt = (id) => (id === bad ? Promise.reject(new EntryRejectedError('bad data')) : undefined);
    const { heard, container } = await listen({ performTakeOnNotify: true, batchSize: 1 }, attempt);
    await rig.write(range(3));
    await container.idle();
    expect((await container.parked()).map(({ id, attempts }) => [id, attempts])).to.eql([[1, 3]]);
    expect(await rig.gigaSpace.count('Job')).to.equal(1);
    bad = -1;
    expect(await container.replay([1])).to.equal(1);
    await container.idle();
    expect([heard, await rig.gigaSpace.count('Job')]).to.eql([[0, 2, 1], 0]);
  });

  it('parks poison that fails with a plain error, and discards it', async () => {
    const { heard, container } = await listen({}, (id) => (id < 8 ? Promise.reject(new Error('bad')) : undefined));
    await rig.write(range(30));
    await container.idle();
    expect([sorted(heard), await container.discard(), container.stats().parked]).to.eql([range(22, 8), 8, 0]);
  });

  it('keeps the order through retries when it is FIFO', async () => {
    let calls = 0;
    const flaky = () => (++calls % 4 ? Promise.reject(new (calls % 8 ? Error : UnavailableError)('no')) : undefined);
    const { heard, container } = await listen({ fifo: true, recoveryInterval: 2 }, flaky);
    await rig.write(range(12));
    await container.idle();
    expect(heard).to.eql(range(12));
  });

  it('makes the writers of its type wait while its backlog is full, and loses no event', async () => {
    const slow = gate();
    const { heard, container } = await listen({ maxBacklog: 5 }, () => slow.opened);
    await rig.write(range(20));
    let [next, refusal] = [20, undefined];
    // A grid hears of the full backlog a moment later.
    while (!refusal)
      await rig.gigaSpace.write(job(next), { timeout: 20 }).then(
        () => next++,
        (error) => (refusal = error),
      );
    expect(refusal).to.be.instanceOf(SpaceFullError);
    expect(refusal.message).to.include('notify-container has its max-backlog of 5');
    await rig.gigaSpace.write(new SpaceDocument('Result', { id: 1 }), { timeout: 0 });

    const waiting = [rig.gigaSpace.write(job(next)), rig.gigaSpace.change(job(0), new ChangeSet().set('seen', true))];
    slow.open();
    await Promise.all(waiting);
    await container.idle();
    expect(heard).to.eql(range(next + 1));
    expect(container.stats()).to.include({ dropped: 0, backlog: 0 });
  });

  it('lets its own listener write while its backlog is full', async () => {
    const { heard, container } = await listen({ maxBacklog: 2 }, (id) => id < 10 && rig.gigaSpace.write(job(id + 10)));
    await rig.write(range(10));
    await container.idle();
    expect(heard).to.eql(range(20));
  });

  it('lets writers go on when it stops', async () => {
    const { container } = await listen({ maxBacklog: 1, shutdownTimeout: 20 }, () => gate().opened);
    await rig.write(range(5));
    const waiting = rig.write([5]);
    await container.stop();
    expect(await waiting).to.have.length(1);
  });

  it('delivers its backlog when it stops, and hears nothing afterwards', async () => {
    const { heard, container } = await listen();
    await rig.write(range(50));
    await container.stop();
    await rig.write([99]);
    await container.start();
    await container.idle();
    expect(heard).to.eql(range(50));
  });

  it('reports what it could not deliver by the deadline', async () => {
    const { container } = await listen({ shutdownTimeout: 20 }, () => gate().opened);
    await rig.write(range(4));
    await container.stop();
    expect(rig.logged('warn').join()).to.include('4 events undelivered');
  });

  it('refuses a dynamic template and an unknown flag', () => {
    const create = (options) => () => rig.create(NotifyContainer, { listener() {}, ...options });
    expect(create({ template: { getDynamicTemplate: () => 'Job' } })).to.throw(/cannot be dynamic/);
    expect(create({ notify: { writes: true } })).to.throw(/no flag "writes"/);
  });

  it('is built by its configurer, and writes results back', async () => {
    const configurer = new SimpleNotifyContainerConfigurer(rig.gigaSpace).template('Job').notify({ take: true });
    const container = await configurer.eventListener((e) => new SpaceDocument('Result', { id: idOf(e) })).create();
    await rig.write([1, 2]);
    await rig.gigaSpace.takeById('Job', 2);
    await container.idle();
    await configurer.destroy();
    expect((await rig.gigaSpace.readMultiple('Result')).map(idOf)).to.eql([2]);
  });
});
