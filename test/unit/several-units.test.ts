import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { ProcessingUnit, SpaceDocument, validate } from 'spaceunit';
import { RecordingHandler, startUnit, waitForIdle } from 'spaceunit/testing';
import { recordingLogger } from '../support/unit.ts';
import { archiving, feeding, noting, owning, reaching, turning, writeUnits } from './several-units.ts';

const order = (id) => new SpaceDocument('Order', { id });
const spaceOf = (group, name) => group.unit(name).getBean('gigaSpace');
const failureOf = (work) =>
  work.then(
    () => expect.fail('It should have failed'),
    (error) => error.message,
  );

describe('several units in one process', () => {
  let running, logger, events;

  async function start(paths, options = {}) {
    running.push(await startUnit(paths, { logger, ...options }));
    return running.at(-1);
  }
  const startAll = (units, options) => start(writeUnits(units).paths, options);
  const warnings = () => logger.lines.filter(({ level }) => level === 'warn').map(({ message }) => message);

  beforeEach(() => {
    [running, logger, events] = [[], recordingLogger(), []];
    globalThis.unitEvents = events;
  });
  afterEach(async () => {
    for (const one of running.reverse()) await one.stop().catch(() => {});
    delete globalThis.unitEvents;
  });

  describe('order', () => {
    it('is that of their needs, with listeners before feeders, and reversed at the stop', async () => {
      const group = await startAll({
        feeder: reaching('orders') + noting(),
        worker: reaching('orders') + turning('Order', 'Bill') + noting(),
        store: `${owning('orders')}<os-core:space url="jini://*/*/prices"/>${noting()}`,
        prices: owning('prices') + noting(),
      });
      await group.stop();
      const names = ['prices', 'store', 'worker', 'feeder'];
      expect(group.units.map(({ name }) => name)).to.eql(names);
      expect(events).to.eql([...names.map((one) => `start ${one}`), ...names.reverse().map((one) => `stop ${one}`)]);
    });

    it('lets two units need each other, though each names its proxy first', async () => {
      const own = (name) =>
        `<os-core:embedded-space id="own" space-name="${name}"/><os-core:giga-space id="near" space="own"/>`;
      const group = await startAll({
        a: reaching('b') + feeding(2) + own('a'),
        b: reaching('a') + feeding(3) + own('b'),
      });
      expect(await group.unit('a').getBean('near').count('Order')).to.equal(3);
      expect(await group.unit('b').getBean('near').count('Order')).to.equal(2);
    });

    it('drains work that passes between units, and what a feeder writes as it stops', async () => {
      const handler = new RecordingHandler();
      const units = {
        feeder: reaching('orders') + feeding(30, 'p:last="late"'),
        worker: reaching('orders') + turning('Bill', 'Paid'),
        store: owning('orders') + turning('Order', 'Bill') + archiving('Paid'),
      };
      await (await startAll(units, { replace: { handler } })).stop();
      expect(handler.entries).to.have.length(31);
      expect(warnings()).to.eql([]);
    });

    it('stops those that had started when one cannot, and starts no more', async () => {
      const units = {
        feeder: reaching('orders') + noting(),
        worker: reaching('orders') + turning('Order', 'Bill') + noting('start'),
        store: owning('orders') + noting(),
      };
      expect(await failureOf(startAll(units))).to.include('worker cannot start');
      expect(events).to.eql(['start store', 'stop store']);
    });

    it('stops the others when one fails to', async () => {
      const group = await startAll({ store: owning('orders') + noting(), feeder: reaching('orders') + noting('stop') });
      expect(await failureOf(group.stop())).to.include('feeder cannot stop');
      expect(events.at(-1)).to.equal('stop store');
    });
  });

  describe('checks', () => {
    it('refuse a space in two units before anything starts', async () => {
      const message = await failureOf(startAll({ a: owning('orders') + noting(), b: owning('orders') }));
      expect(message).to.match(
        /b.pu\.xml:2:1: error: two units have the space "orders": the first is at .*a.pu\.xml:2/,
      );
      expect(events).to.eql([]);
    });

    it('find a missing space only in units that are validated together', async () => {
      const { paths } = writeUnits({ store: owning('orders'), feeder: reaching('order') });
      expect(await validate(paths)).to.eql([]);
      const [{ message, suggestion }] = await validate(paths, { together: true });
      expect(message).to.equal('none of the units has the space "order"');
      expect(suggestion).to.include('They have the space "orders".');
    });

    it('refuse what cannot be meant for all', async () => {
      const { paths } = writeUnits({ store: owning('orders'), feeder: reaching('orders') });
      expect(await failureOf(start([...paths, join(paths[0], 'pu.xml')]))).to.include('is given twice');
      expect(await failureOf(start([]))).to.include('empty');
      expect(await failureOf(start(paths, { classes: [] }))).to.include('{ path, classes }');
      expect(await failureOf(start(paths, { replace: { nobody: {} } }))).to.include(
        'no unit has a bean named "nobody"',
      );
      expect(await failureOf(start([{ path: paths[0], http: 0 }]))).to.include('http');
    });
  });

  it('gives each unit its own options, and hands out a bean that only one has', async () => {
    const { paths } = writeUnits({ store: owning('${name}'), feeder: reaching('${name}') + feeding('${count}') });
    const units = [paths[0], { path: paths[1], properties: { count: 2 } }];
    const group = await start(units, { properties: { name: 'orders', count: 9 } });
    expect(group.getBean('feeder').count).to.equal(2);
    expect(() => group.getBean('gigaSpace')).to.throw('store and feeder both have a bean named "gigaSpace"');
    expect(() => group.unit('feedr')).to.throw(/Did you mean "?feeder/);
  });

  it('is idle only when all of them are', async () => {
    const group = await startAll({
      store: owning('orders') + turning('Bill', 'Paid'),
      worker: reaching('orders') + turning('Order', 'Bill') + turning('Paid', 'Done') + feeding(20),
    });
    await waitForIdle(group);
    expect(await spaceOf(group, 'store').count('Done')).to.equal(20);
  });

  for (const isShared of [false, true]) {
    it(`keeps entries in ${isShared ? 'one data directory' : "each unit's folder"}, and finds none stranded`, async () => {
      const { root, paths } = writeUnits({ a: owning('a'), b: owning('b'), feeder: reaching('b') });
      const options = { logger, dataDir: isShared ? join(root, 'data') : undefined };
      for (const expected of [1, 2]) {
        const group = await ProcessingUnit.start(paths, options);
        running.push(group);
        await spaceOf(group, 'feeder').write(order(expected));
        expect(await spaceOf(group, 'b').count('Order')).to.equal(expected);
        await group.stop();
      }
      expect(paths.map((path) => existsSync(join(path, '.spaceunit')))).to.eql([!isShared, !isShared, false]);
      expect(logger.lines.filter(({ message }) => !message.includes('has loaded'))).to.eql([]);
    });
  }

  it('runs a partitioned unit as one partition, and says which', async () => {
    const sla = '<os-sla:sla number-of-instances="3"/>';
    const group = await startAll({ store: owning('orders') + sla, feeder: reaching('orders') + feeding(6) });
    expect(await spaceOf(group, 'store').count('Order')).to.equal(6);
    expect(warnings().join()).to.match(/store runs as one partition/);
  });

  describe('a proxy', () => {
    const PAIR = { store: owning('orders'), feeder: reaching('orders') };

    it('commits and rolls back with the manager of its own unit', async () => {
      const group = await startAll(PAIR);
      const [near, far] = [spaceOf(group, 'store'), spaceOf(group, 'feeder')];
      await near.write(order(1));
      for (const [end, ids] of [
        ['rollback', [1]],
        ['commit', [2]],
      ]) {
        const transaction = group.unit('feeder').getBean('tx').begin();
        await transaction.run(async () => [await far.take('Order'), await far.write(order(2))]);
        expect(await near.take('Order', { timeout: 0 })).to.equal(undefined);
        await transaction[end]();
        expect((await near.readMultiple('Order')).map(({ properties }) => properties.id)).to.eql(ids);
      }
    });

    it("reads entries as its own unit's copy of their class, whichever unit wrote first", async () => {
      const group = await startAll(PAIR);
      const [near, far] = [spaceOf(group, 'store'), spaceOf(group, 'feeder')];
      const copyOfClass = () =>
        class Order {
          constructor(id) {
            this.id = id;
          }
        };
      const [Near, Far] = [copyOfClass(), copyOfClass()];
      await far.write(new Far(1));
      await near.write(new Near(2));
      expect((await near.readMultiple(Near)).map((one) => one instanceof Near)).to.eql([true, true]);
      expect((await far.readMultiple(Far)).map((one) => one instanceof Far)).to.eql([true, true]);
      expect(await near.readById('Order', 1)).to.be.instanceOf(Near);
      expect(await failureOf(far.write(new Near(3)))).to.include('Two classes are named Order');
    });

    it('takes nothing more once its unit has stopped', async () => {
      const group = await startAll(PAIR);
      const far = spaceOf(group, 'feeder');
      const waiting = failureOf(far.take('Order', { timeout: Infinity }));
      await group.unit('feeder').stop();
      await spaceOf(group, 'store').write(order(1));
      expect(await waiting).to.include('closed');
      expect(await failureOf(far.take('Order'))).to.include('closed');
      expect(await spaceOf(group, 'store').count('Order')).to.equal(1);
    });

    it('waits for a unit that another call starts', async () => {
      const { paths } = writeUnits({ feeder: reaching('late') + feeding(3), store: owning('late') });
      const [, store] = await Promise.all(paths.map(async (path) => startUnit(path, { logger }))).then((units) => {
        running.push(...units.toReversed());
        return units;
      });
      expect(await store.getBean('gigaSpace').count('Order')).to.equal(3);
    });

    it('keeps to its own group, and does not guess between two', async () => {
      const { paths } = writeUnits({ store: owning('orders'), feeder: reaching('orders') + feeding('${count}') });
      const groups = [
        await start(paths, { properties: { count: 1 } }),
        await start(paths, { properties: { count: 2 } }),
      ];
      expect(await Promise.all(groups.map((group) => spaceOf(group, 'store').count('Order')))).to.eql([1, 2]);
      const message = await failureOf(start(paths[1], { properties: { count: 1 } }));
      expect(message).to.include('2 spaces in this process are named "orders"');
    });
  });

  it('serves one console, which sends each request to the unit that it is for', async () => {
    const units = {
      bills: owning('bills') + turning('Bill', 'Paid', 'step'),
      orders: owning('orders') + turning('Order', 'Done', 'step'),
      feeder: reaching('orders') + feeding(2),
    };
    const group = await startAll(units, { http: 0 });
    const get = async (path) => (await fetch(group.httpUrl + path)).json();
    const post = (path, body = {}) =>
      fetch(group.httpUrl + path, {
        method: 'POST',
        body: JSON.stringify(body),
        headers: { 'content-type': 'application/json' },
      });
    for (const type of ['Order', 'Bill'])
      expect((await post(`/api/documents/${type}`, { id: 7 })).status).to.equal(200);
    await group.idle();
    expect((await (await post('/api/query', { type: 'Done' })).json()).entries).to.have.length(3);
    expect((await post('/api/containers/orders%2Fstep/pause')).status).to.equal(200);
    expect((await post('/api/containers/nobody/pause')).status).to.equal(404);

    const { state, instances, spaces, containers } = await get('/api/status');
    expect([state, ...instances.map(({ name }) => name)]).to.eql(['ready', 'bills/1', 'orders/1', 'feeder/1']);
    expect(spaces.map(({ name, entries }) => [name, entries])).to.eql([
      ['bills', 1],
      ['orders', 3],
    ]);
    expect(containers.map((one) => [one.name, one.state])).to.eql([
      ['bills/step', 'running'],
      ['orders/step', 'paused'],
    ]);
    const { nodes } = await get('/api/wiring');
    expect(nodes.filter(({ kind }) => kind === 'space').map(({ name }) => name)).to.eql(['bills', 'orders']);
  });
});
