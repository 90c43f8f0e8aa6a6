import { expect } from 'chai';
import { ChangeSet, EntryRejectedError, NotifyContainer, SpaceDocument, SpaceFullError } from 'spaceunit';
import { startValkey } from '../support/servers/index.ts';
import { startTcpProxy } from '../support/servers/tcp-proxy.ts';
import { expectRejection, item } from '../support/spaces.js';
import { figuresOf, gate, range, until, useGrid } from './rig.ts';

const items = (count, from = 0) => range(count, from).map((id) => item(id));

describe('The ledger on a grid', () => {
  const rig = useGrid();

  it('adds up over partitions, and outlasts its processes', async () => {
    const first = await rig.serve({ partitions: 2 });
    await first.clustered.writeMultiple(items(10));
    const reject = ([{ id }]) => (id === 4 ? Promise.reject(new EntryRejectedError('bad')) : undefined);
    const container = await rig.archive(first.gigaSpace, reject, { name: 'é😀\x01', batchSize: 1, maxAttempts: 1 });
    await container.idle();
    await container.stop();
    expect(await figuresOf(first.space)).to.eql({ Item: { written: 5, archived: 4, parked: 1 } });
    await first.space.destroy();

    const { space, gigaSpace, manager } = await rig.proxy();
    await manager.begin().run(() => gigaSpace.takeById('Item', 1));
    expect(await figuresOf(space)).to.eql({ Item: { written: 10, archived: 4, parked: 1, inFlight: 1, waiting: 4 } });
    expect(await gigaSpace.store.parkedCounts()).to.eql(new Map([['é😀\x01', 1]]));
  });

  it('counts a write and a commit once when their replies are lost', async () => {
    const wire = rig.own(await startTcpProxy(rig.server));
    const { gigaSpace, space } = await rig.serve({ grid: wire.url });
    wire.loseReplyTo(/_write\r/);
    await gigaSpace.writeMultiple(items(5));
    wire.loseReplyTo(/_commit\r/);
    await (await rig.archive(gigaSpace, () => {})).idle();
    expect([wire.lostReplies(), await figuresOf(space)]).to.eql([2, { Item: { written: 5, archived: 5 } }]);
  });

  it('leaves the shared records that features keep out of its figures and of the size', async () => {
    const { gigaSpace, space } = await rig.serve();
    await gigaSpace.writeMultiple([item(1), new SpaceDocument('spaceunit:note:1', { id: 'a' })]);
    expect([space.size, await figuresOf(space)]).to.eql([1, { Item: { written: 1, waiting: 1 } }]);
  });

  it('shows an entry that has vanished from the server', async () => {
    const { gigaSpace, space } = await rig.serve();
    await gigaSpace.writeMultiple(items(3));
    const [entries] = await rig.server.command('KEYS', `*${rig.name}*:entries:Item`);
    await rig.server.command('HDEL', entries, 'n1');
    expect(await figuresOf(space)).to.eql({ Item: { written: 3, waiting: 2 } });
  });
});

describe('A notify container on a grid', () => {
  const rig = useGrid();

  async function listen({ gigaSpace, logger }, listener, options = {}) {
    const settings = { gigaSpace, logger, template: 'Item', listener, shutdownTimeout: 0, ...options };
    const container = rig.own(new NotifyContainer(settings));
    await container.start();
    return container;
  }

  /** Writes until the pause has reached the server. */
  async function refusalOf(gigaSpace) {
    let [id, refusal] = [0, undefined];
    await until(
      async () =>
        (refusal = await gigaSpace.write(item(id++), { timeout: 0 }).then(
          () => {},
          (error) => error,
        )),
    );
    return refusal;
  }

  it('makes the writers of other processes wait while its backlog is full', async () => {
    const slow = gate();
    await listen(await rig.serve(), () => slow.opened, { maxBacklog: 3 });
    const { gigaSpace } = await rig.proxy();
    expect(await refusalOf(gigaSpace))
      .to.be.instanceOf(SpaceFullError)
      .and.match(/max-backlog of 3/);
    const edit = (timeout) => gigaSpace.change(item(0), new ChangeSet().set('seen', true), { timeout });
    await expectRejection(edit(5), SpaceFullError, /max-backlog/);
    await gigaSpace.write(new SpaceDocument('Other', { id: 1 }), { timeout: 0 });
    const waiting = Promise.all([gigaSpace.write(item(-1)), edit(10_000)]);
    slow.open();
    expect((await waiting)[1]).to.equal(1);
  });

  it('lets them go on when its process falls silent', async () => {
    const { gigaSpace } = await rig.serve();
    const wire = rig.own(await startTcpProxy(rig.server));
    await listen(await rig.proxy({ grid: `${wire.url}?primary-lease=500` }), () => gate().opened, { maxBacklog: 1 });
    await refusalOf(gigaSpace);
    wire.cut();
    await gigaSpace.write(item(-1));
    wire.mend();
  });

  it('counts the changes that a broken connection kept from it', async () => {
    const { gigaSpace, manager } = await rig.serve();
    await gigaSpace.writeMultiple(items(4, 100));
    const wire = rig.own(await startTcpProxy(rig.server));
    const heard = [];
    const container = await listen(await rig.proxy({ grid: wire.url }), (entry) => void heard.push(entry));
    for (const round of [1, 2]) {
      await gigaSpace.writeMultiple(items(2, 10 * round));
      await until(() => heard.length === 2 * round);
      wire.cut();
      await gigaSpace.writeMultiple(items(5, 1000 * round));
      await gigaSpace.write(item(1000 * round));
      await manager.execute(() => gigaSpace.takeMultiple('Item', { max: 3 }));
      wire.mend();
      await until(() => container.stats().dropped > 9 * (round - 1));
      expect(container.stats().dropped).to.equal(9 * round);
    }
  });

  it('counts from the start again after the server has restarted empty', async () => {
    const server = rig.own(await startValkey());
    const { gigaSpace } = await rig.serve({ grid: `${server.url}?durability=none` });
    const wire = rig.own(await startTcpProxy(server));
    const heard = [];
    const container = await listen(
      await rig.proxy({ grid: `${wire.url}?durability=none` }),
      (entry) => void heard.push(entry),
    );
    await gigaSpace.writeMultiple(items(10));
    await until(() => heard.length === 10);
    wire.cut();
    await server.restart();
    await gigaSpace.writeMultiple(items(3));
    wire.mend();
    await until(() => container.stats().dropped > 0);
    expect(container.stats().dropped).to.equal(3);
  });
});
