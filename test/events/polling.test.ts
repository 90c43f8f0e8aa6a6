import { expect } from 'chai';
import {
  EntryRejectedError,
  PollingContainer,
  SimplePollingContainerConfigurer,
  SpaceDataEvent,
  SpaceDocument,
  SQLQuery,
} from 'spaceunit';
import { gate, idOf, job, range, sorted, until, useRig } from './rig.ts';
import { describeEachEngine } from '../support/spaces.js';

const result = (id, properties = {}) => new SpaceDocument('Result', { id, ...properties });

describeEachEngine('polling container', (open) => {
  const rig = useRig(open);
  const results = async () => sorted((await rig.gigaSpace.readMultiple('Result')).map(idOf));
  const drain = async (options) => {
    const container = await rig.start(PollingContainer, options);
    await container.idle();
    return container;
  };

  for (const writesBack of [true, false]) {
    for (const where of ['', "state RLIKE 'n.w'"]) {
      it(`leaves in sight the entry of a listener that ${writesBack ? 'updates' : 'consumes'} it, by "${where}"`, async () => {
        const { gigaSpace, transactionManager } = rig;
        const [entered, leave] = [gate(), gate()];
        await rig.write([1], () => ({ state: 'new' }));
        const container = await rig.start(PollingContainer, {
          template: new SQLQuery('Job', where || "state = 'new'"),
          async listener(event) {
            entered.open(await gigaSpace.count('Job'));
            await leave.opened;
            return writesBack ? event.setProperty('state', 'done') : undefined;
          },
        });
        expect(await entered.opened).to.equal(0);
        const waiting = transactionManager.execute(() => gigaSpace.readById('Job', 1));
        try {
          expect((await gigaSpace.readById('Job', 1)).getProperty('state')).to.equal('new');
          expect(await gigaSpace.readMultiple(new SQLQuery('Job', "state = 'new'"))).to.have.length(1);
          expect(await gigaSpace.count('Job')).to.equal(1);
          expect(await gigaSpace.takeById('Job', 1)).to.equal(undefined);
          expect((await gigaSpace.space.ledger())[0]).to.include({ waiting: 0, inFlight: 1 });
        } finally {
          leave.open();
        }
        expect((await waiting)?.getProperty('state')).to.equal(writesBack ? 'done' : undefined);
        await container.idle();
        expect(await gigaSpace.count('Job')).to.equal(Number(writesBack));
      });
    }
  }

  it('differs from an archive container, whose batch is out of sight', async () => {
    const [entered, leave] = [gate(), gate()];
    await rig.write([1]);
    await rig.archive(() => (entered.open(), leave.opened));
    await entered.opened;
    expect(await rig.gigaSpace.count('Job').finally(leave.open)).to.equal(0);
  });

  class Worker {
    offset = 10;

    onEvent(event) {
      return result(idOf(event) + this.offset);
    }

    twice(event) {
      return [result(idOf(event) + this.offset), null, result(idOf(event) + 2 * this.offset)];
    }
  }
  class Marked extends Worker {
    @SpaceDataEvent
    async handle(event) {
      return result(idOf(event) + 3 * this.offset);
    }
  }
  const listeners = {
    'a function': [{ listener: (event) => result(idOf(event)) }, [1]],
    'onEvent()': [{ listener: new Worker() }, [11]],
    'a named method': [{ listener: new Worker(), methodName: 'twice' }, [11, 21]],
    'a decorated method': [{ listener: new Marked() }, [31]],
    'a function that returns a number': [{ listener: () => 7 }, []],
  };
  for (const [form, [options, expected]] of Object.entries(listeners)) {
    it(`takes the event, calls ${form} and writes back the entries it returns`, async () => {
      await rig.write([1]);
      await drain(options);
      expect([await results(), await rig.gigaSpace.count('Job')]).to.eql([expected, 0]);
    });
  }

  it('passes the event, the GigaSpace, the transaction and the source', async () => {
    await rig.write([1]);
    let seen;
    await drain({
      name: 'jobs',
      listener: (event, gigaSpace, transaction, source) =>
        void (seen = [idOf(event), gigaSpace === rig.gigaSpace, transaction.active, source]),
    });
    expect(seen).to.eql([1, true, true, { container: 'jobs' }]);
  });

  it('calls the listener for each entry of a batch, or once with the array', async () => {
    const calls = [];
    await rig.write(range(3));
    await (await drain({ batchSize: 2, listener: (event) => void calls.push(idOf(event)) })).stop();
    await rig.write(range(3));
    await drain({ batchSize: 2, passArrayAsIs: true, listener: (events) => void calls.push(events.map(idOf)) });
    expect(calls).to.eql([0, 1, 2, [0, 1], [2]]);
  });

  for (const passArrayAsIs of [false, true]) {
    it(`undoes the writes of a failed batch, and parks the culprit${passArrayAsIs ? ' of an array' : ''}`, async () => {
      await rig.write(range(20));
      const container = await drain({
        batchSize: 8,
        passArrayAsIs,
        async listener(data, gigaSpace) {
          for (const id of [data].flat().map(idOf)) {
            await gigaSpace.write(result(id), { mode: 'write-only' });
            if (id === 5) throw new Error('bad data');
          }
        },
      });
      expect(await results()).to.eql(range(20).filter((id) => id !== 5));
      expect((await container.parked()).map(({ id, error }) => [id, error.message])).to.eql([[5, 'bad data']]);
    });
  }

  it('keeps a result whose id is that of an entry which was claimed but left for later', async () => {
    await rig.write([1, 2], () => ({ done: false }));
    let calls = 0;
    await drain({
      batchSize: 2,
      passArrayAsIs: true,
      template: new SQLQuery('Job', 'done = false'),
      listener: () => (++calls === 1 ? Promise.reject(new Error('hiccup')) : calls === 2 && job(2, { done: true })),
    });
    expect((await rig.gigaSpace.readMultiple('Job')).map((entry) => entry.properties)).to.eql([{ id: 2, done: true }]);
  });

  it('writes results under the write lease', async () => {
    await rig.write([1]);
    await drain({ writeLease: 30, listener: () => result(1) });
    await until(async () => (await results()).length === 0);
  });

  it('replaces an entry with a result unless update-or-write is off', async () => {
    await rig.gigaSpace.write(result(1, { by: 'first' }));
    await rig.write([1]);
    const strict = await rig.start(PollingContainer, { updateOrWrite: false, listener: () => result(1) });
    await until(() => strict.stats().lastError);
    await strict.stop();
    expect(strict.stats().lastError.name).to.equal('EntryAlreadyInSpaceError');
    await drain({ listener: () => result(1, { by: 'second' }) });
    expect((await rig.gigaSpace.readById('Result', 1)).getProperty('by')).to.equal('second');
  });

  it('lets a result wait for a locked entry, up to the update timeout', async () => {
    const transaction = rig.transactionManager.begin();
    await transaction.run(() => rig.gigaSpace.write(result(1)));
    await rig.write([1]);
    const container = await rig.start(PollingContainer, { updateTimeout: 15_000, listener: () => result(1) });
    await until(() => container.stats().inFlight === 1);
    await transaction.commit();
    await container.idle();
    expect(container.stats()).to.include({ processed: 1, failures: 0 });
  });

  for (const receive of ['read', 'exclusive-read']) {
    it(`leaves the entry in the space after a ${receive}`, async () => {
      await rig.write(range(3), () => ({ done: false }));
      const template = new SQLQuery('Job', 'done = false');
      const container = await drain({ receive, template, listener: (event) => event.setProperty('done', true) });
      expect(await rig.gigaSpace.count(new SQLQuery('Job', 'done = true'))).to.equal(3);
      expect(container.stats().processed).to.equal(3);
    });

    it(`has each entry once in a lingering batch after a ${receive}`, async () => {
      await rig.write([1], () => ({ done: false }));
      const batches = [];
      const container = await rig.start(PollingContainer, {
        ...{ receive, batchSize: 2, lingerTime: 15_000, passArrayAsIs: true },
        template: new SQLQuery('Job', 'done = false'),
        listener: (events) => (batches.push(events.map(idOf)), events.map((event) => event.setProperty('done', true))),
      });
      await until(() => container.stats().inFlight === 1);
      await rig.write([2], () => ({ done: false }));
      await container.idle();
      expect(batches).to.eql([[1, 2]]);
    });

    it(`parks a rejected entry after a ${receive}`, async () => {
      await rig.write([1]);
      const container = await drain({ receive, listener: () => Promise.reject(new EntryRejectedError()) });
      expect(container.stats().parked).to.equal(1);
    });
  }

  it('gives each entry to one consumer under an exclusive read', async () => {
    await rig.write(range(3), () => ({ done: false }));
    const { open, opened } = gate();
    const seen = [];
    await drain({
      receive: 'exclusive-read',
      concurrentConsumers: 3,
      template: new SQLQuery('Job', 'done = false'),
      async listener(event) {
        if (seen.push(idOf(event)) === 3) open();
        await opened;
        return event.setProperty('done', true);
      },
    });
    expect(seen).to.eql(range(3));
  });

  it('goes on with the batch when the exception handler returns', async () => {
    await rig.write(range(3));
    const outcomes = [];
    await drain({
      batchSize: 3,
      listener: (event) => (idOf(event) === 1 ? Promise.reject(new Error('bad data')) : result(idOf(event))),
      exceptionHandler: {
        onException: (error, event) => outcomes.push(`${idOf(event)} ${error.message}`),
        onSuccess: (event) => outcomes.push(`${idOf(event)} done`),
      },
    });
    expect(outcomes).to.eql(['0 done', '1 bad data', '2 done']);
    expect([await results(), await rig.gigaSpace.count('Job')]).to.eql([[0, 2], 0]);
  });

  it('refuses a write from a listener that has outlived its transaction', async () => {
    await rig.write([1]);
    const { open, opened } = gate();
    let late: Promise<string> | undefined;
    await drain({
      txTimeout: 0.2,
      listener(_event, gigaSpace) {
        if (late) return undefined;
        return (late = opened.then(() => gigaSpace.write(result(1))).catch((error) => error.message));
      },
    });
    open();
    expect(await late).to.include('tx-timeout');
    expect(await results()).to.eql([]);
  });

  it('explains a listener that it cannot call, and an unknown receive mode', () => {
    const create = (options) => () => rig.create(PollingContainer, options);
    expect(create({ listener: {} })).to.throw(/onEvent\(\) or one marked @SpaceDataEvent/);
    expect(create({ listener: new Worker(), methodName: 'twise' })).to.throw(/Did you mean "twice"/);
    expect(create({ listener() {}, receive: 'peek' })).to.throw(/take, read, exclusive-read/);
  });

  it('is built by its configurer', async () => {
    await rig.write([1]);
    const configurer = new SimplePollingContainerConfigurer(rig.gigaSpace).template('Job');
    const container = await configurer.eventListener(new Worker(), 'twice').create();
    await container.idle();
    await configurer.destroy();
    expect(await results()).to.eql([11, 21]);
  });
});
