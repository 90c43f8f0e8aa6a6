import { expect } from 'chai';
import { ChangeSet, NotifyContainer, PollingContainer, SpaceDocument, SQLQuery } from 'spaceunit';
import { gate, idOf, job, range, sorted, until, useRig } from './rig.ts';
import { describeEachEngine } from '../support/spaces.js';

const result = (id, properties = {}) => new SpaceDocument('Result', { id, ...properties });
const fresh = new SQLQuery('Job', 'done = false');

describeEachEngine('a listener that is not transactional', (open) => {
  const rig = useRig(open);
  const start = (options, Container = PollingContainer) => rig.start(Container, { transactional: false, ...options });
  const drain = async (options) => {
    const container = await start({ template: fresh, ...options });
    await container.idle();
    return container;
  };
  const writeFresh = (ids) => rig.write(ids, () => ({ done: false }));
  const ids = async (template) => sorted((await rig.gigaSpace.readMultiple(template)).map(idOf));

  for (const Container of [PollingContainer, NotifyContainer]) {
    it(`has its writes seen at once, also those of its event's type, in a ${Container.name}`, async () => {
      const leave = gate();
      async function listener(_event, gigaSpace) {
        await gigaSpace.write(result(1));
        await gigaSpace.writeMultiple([job(2, { done: true })]);
        await leave.opened;
      }
      await start({ template: fresh, listener }, Container);
      await writeFresh([1]);
      await until(() => rig.gigaSpace.takeById('Job', 2))
        .then(async () => expect(await ids('Result')).to.eql([1]))
        .finally(leave.open);
    });
  }

  it('keeps its writes after a failure, and gets the event again', async () => {
    await writeFresh([1]);
    let calls = 0;
    await drain({
      async listener(_event, gigaSpace) {
        await gigaSpace.write(result(++calls));
        if (calls === 1) throw new Error('hiccup');
      },
    });
    expect([await ids('Result'), await ids('Job')]).to.eql([[1, 2], []]);
  });

  const done = (event) => event.setProperty('done', true);
  for (const [what, receive, listener, left] of [
    ['write its event back', 'take', (event, space) => space.write(done(event)), [1]],
    ['write its event among others', 'take', (event, space) => space.writeMultiple([result(1), done(event)]), [1]],
    ['change the event it has read', 'read', (_, space) => space.change(fresh, new ChangeSet().set('done', true)), [1]],
    ['take the event it has read', 'read', (event, space) => space.takeById('Job', idOf(event)), []],
    [
      'write its event in a transaction of its own',
      'take',
      (event, space) => rig.transactionManager.execute(() => space.write(done(event))),
      [1],
    ],
  ]) {
    it(`can ${what as string}`, async () => {
      await writeFresh([1]);
      const container = await drain({ receive, listener: (...args) => listener(...args).then(() => {}) });
      expect(container.stats()).to.include({ processed: 1, failures: 0 });
      expect(await ids('Job')).to.eql(left);
    });
  }

  it('loses the write of its event with the transaction that made it', async () => {
    await writeFresh([1]);
    let calls = 0;
    await drain({
      async listener(event, gigaSpace) {
        if (++calls > 1) return;
        const failing = () => gigaSpace.write(done(event)).then(() => Promise.reject(new Error('no')));
        await rig.transactionManager.execute(failing).catch(() => {});
      },
    });
    expect([calls, await ids('Job')]).to.eql([2, []]);
  });

  it('no longer finds the event that it was given', async () => {
    await writeFresh([1]);
    const seen = [];
    await drain({
      listener: async (_event, space) => void seen.push(await space.count('Job'), await space.readById('Job', 1)),
    });
    expect(seen).to.eql([0, undefined]);
  });

  it('reads the results that it has returned earlier in its batch', async () => {
    await writeFresh(range(4));
    await drain({
      batchSize: 4,
      listener: async (_event, space) => result(1, { n: ((await space.readById('Result', 1))?.properties.n ?? 0) + 1 }),
    });
    expect((await rig.gigaSpace.readById('Result', 1)).getProperty('n')).to.equal(4);
  });

  it('does not wait for the room that its own backlog takes', async () => {
    const listener = (event, space) => idOf(event) < 10 && space.write(job(idOf(event) + 10)).then(() => {});
    const container = await start({ maxBacklog: 1, listener }, NotifyContainer);
    await rig.write(range(3));
    await container.idle();
    expect(container.stats()).to.include({ processed: 6, failures: 0 });
  });
});
