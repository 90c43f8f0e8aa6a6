import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect } from 'chai';
import {
  ArchivePollingContainer,
  DynamicEventTemplate,
  EntryRejectedError,
  MultiTakeReceiveOperationHandler,
  NotifyContainer,
  PollingContainer,
  SimpleNotifyContainerConfigurer,
  SimplePollingContainerConfigurer,
  SpaceDataEvent,
  SpaceDocument,
  SQLQuery,
} from 'spaceunit';
import { failureOf, idOf, range, until, useRig } from './rig.ts';
import { closeSpaces, describeEachEngine, openSpace } from '../support/spaces.js';

class Cursor {
  next = 1;

  @DynamicEventTemplate
  advance() {
    return new SQLQuery('Job', 'id = ?', this.next++);
  }
}

class Collector {
  seen = [];

  @SpaceDataEvent
  collect(data) {
    this.seen.push(Array.isArray(data) ? data.map(idOf) : idOf(data));
  }
}

describeEachEngine('code that is ported from GigaSpaces', (open) => {
  const rig = useRig(open);

  for (const [form, template] of Object.entries({
    Object,
    'new Object()': {},
    null: null,
    'a provider of null': { getTemplate: () => null },
  })) {
    it(`has entries of every type delivered for the template ${form}`, async () => {
      const [heard, taken] = [new Collector(), new Collector()];
      const notify = await rig.start(NotifyContainer, { template, listener: heard });
      await rig.gigaSpace.write(new SpaceDocument('Result', { id: 1 }));
      const polling = await rig.start(PollingContainer, { template, listener: taken });
      await polling.idle();
      await rig.gigaSpace.write(new SpaceDocument('Unheard', { id: 2 }));
      await until(() => taken.seen.length === 2);
      await notify.idle();
      expect([...heard.seen, ...taken.seen]).to.eql([1, 2, 1, 2]);
    });
  }

  it('tells a provider with getTemplate() from an entry that has that getter', async () => {
    class Letter {
      constructor(
        public id?: number,
        public template?: string,
      ) {}

      getTemplate() {
        return this.template;
      }
    }
    await rig.gigaSpace.writeMultiple([new Letter(1, 'formal'), new Letter(2, 'kind'), new Letter(3, 'curt')]);
    const seen = [];
    for (const template of [new Letter(undefined, 'kind'), { getTemplate: () => new Letter(3) }]) {
      await (await rig.start(PollingContainer, { template, listener: ({ id }) => void seen.push(id) })).idle();
    }
    expect(seen).to.eql([2, 3]);
  });

  it('has every answer of a dynamic template used, though a second archive looks at it', async () => {
    await rig.write(range(3, 1));
    const stored = [];
    const archiveHandler = { supportsBatchArchiving: () => true, archive: ([one]) => void stored.push(idOf(one)) };
    const container = rig.create(ArchivePollingContainer, { dynamicTemplate: new Cursor(), archiveHandler });
    await rig.archive(undefined, { template: 'Result' });
    await container.start();
    await until(() => stored.length === 3);
    expect(stored).to.eql([1, 2, 3]);
  });

  it('has the entries themselves passed to a rest parameter, but not to a wrapper', async () => {
    const calls = [];
    class Varargs {
      supportsBatchArchiving = () => true;
      archive(...objects) {
        calls.push(objects.map(idOf));
      }
    }
    class Wrapper {
      inner = { archive: (entries) => void calls.push(entries.map(idOf)) };
      supportsBatchArchiving = () => true;
      archive(...all) {
        return this.inner.archive(...all);
      }
    }
    for (const archiveHandler of [new Varargs(), new Wrapper()]) {
      await rig.write([1, 2]);
      const container = await rig.start(ArchivePollingContainer, { archiveHandler });
      await container.idle();
      await container.stop();
    }
    expect(calls.map(String)).to.eql(['1,2', '1,2']);
  });

  it('loses nothing to a rest parameter that is taken for a wrapper, and is none', async () => {
    const kept = [];
    const inner = { archive: (...objects) => void kept.push(...objects) };
    await rig.write([1, 2]);
    for (const handler of [
      inner,
      {
        archive(...objects) {
          inner.archive(...objects);
        },
      },
      { archive: inner.archive.bind(inner) },
      new (class {
        archive = (...objects) => void kept.push(...objects);
      })(),
    ]) {
      const archiveHandler = Object.assign(handler, { supportsBatchArchiving: () => true });
      const container = await rig.start(ArchivePollingContainer, { archiveHandler, batchSize: 7 });
      await until(() => container.stats().failures > 0);
      await container.stop();
      expect(container.stats().lastError.message).to.include('archive(entries, context)');
      expect([await rig.gigaSpace.count('Job'), container.getBatchSize()]).to.eql([2, 7]);
    }
  });

  it('is told once that a failed listener keeps its changes, unless it has only read', async () => {
    for (const [call, warnings] of [
      ['read', 0],
      ['take', 1],
    ]) {
      await rig.write([1]);
      let calls = 0;
      const container = await rig.start(PollingContainer, {
        transactional: false,
        async listener(_event, gigaSpace) {
          await gigaSpace[call]('Result');
          if (++calls < 3) throw new Error('not yet');
        },
      });
      await container.idle();
      await container.stop();
      expect(rig.logged('warn').filter((line) => line.includes('is not transactional'))).to.have.length(warnings);
    }
  });

  it("builds a polling container with the configurer's Java methods", async () => {
    const handler = new MultiTakeReceiveOperationHandler();
    handler.setMaxEntries(2);
    const listener = new Collector();
    for (const configure of [
      (it) => it.template('Job').receiveOperationHandler(handler).passArrayAsIs().eventListenerAnnotation(listener),
      (it) => it.dynamicTemplateAnnotation(new Cursor()).eventListenerMethod(listener, 'collect'),
      (it) => it.dynamicTemplateMethod(new Cursor(), 'advance').eventListenerAnnotation(listener),
    ]) {
      await rig.write([1, 2, 3]);
      const container = await configure(new SimplePollingContainerConfigurer(rig.gigaSpace)).pollingContainer();
      await until(() => container.isRunning() && container.stats().processed === 3).finally(() => container.destroy());
      expect(container.isRunning()).to.equal(false);
    }
    expect(listener.seen).to.eql([[1, 2], [3], 1, 2, 3, 1, 2, 3]);
  });

  it("builds a notify container with the configurer's Java methods", async () => {
    const listener = new Collector();
    const configurer = new SimpleNotifyContainerConfigurer(rig.gigaSpace).template('Job').notifyTake(true);
    const container = await configurer.eventListenerAnnotation(listener).notifyContainer();
    await rig.write([1, 2]);
    await rig.gigaSpace.takeById('Job', 2);
    await container.idle().finally(() => container.destroy());
    expect(listener.seen).to.eql([2]);
  });

  it('lets a batch of notifications wait for longer than a transaction lasts', async () => {
    const listener = new Collector();
    const options = { listener, passArrayAsIs: true, batchSize: 2, batchTime: 100_000, txTimeout: 0.3 };
    const container = await rig.start(NotifyContainer, options);
    await rig.write([1]);
    await until(() => container.stats().inFlight === 1);
    const { signal } = rig.transactionManager.begin({ timeout: 0.4 });
    await until(() => signal.aborted);
    await rig.write([2]);
    await container.idle();
    expect([listener.seen, container.stats().failures]).to.eql([[[1, 2]], 0]);
  });

  it('has an event delivered again after setRollbackOnly(), with its writes undone', async () => {
    await rig.write([1]);
    let calls = 0;
    const container = await rig.start(PollingContainer, {
      async listener(_event, gigaSpace, status) {
        if (++calls === 1) status.setRollbackOnly();
        await gigaSpace.write(new SpaceDocument('Result', { id: calls }));
      },
    });
    await container.idle();
    expect((await rig.gigaSpace.readMultiple('Result')).map(idOf)).to.eql([2]);
    expect(container.stats().lastError.message).to.include('setRollbackOnly');
  });

  for (const transactional of [true, false]) {
    it(`has an event parked whose listener fails in a joined transaction, with transactional ${transactional}`, async () => {
      await rig.write(range(3), () => ({ done: false }));
      const container = await rig.start(PollingContainer, {
        transactional,
        template: new SQLQuery('Job', 'done = false'),
        listener: (event, gigaSpace) =>
          rig.transactionManager.execute(async () => {
            await gigaSpace.write(event.setProperty('done', true));
            if (idOf(event) === 0) throw new EntryRejectedError('bad data');
          }),
      });
      await container.idle();
      expect((await container.parked()).map(({ id, error }) => [id, error.message])).to.eql([[0, 'bad data']]);
      expect(container.stats().processed).to.equal(2);
    });
  }

  it('has execute() roll back without an error after setRollbackOnly(), unless joined work called it', async () => {
    const { transactionManager: manager } = rig;
    const undone = async (status) => (await rig.write([1]), status.setRollbackOnly(), 'answer');
    expect(await manager.execute(undone)).to.equal('answer');
    expect((await failureOf(manager.execute(() => manager.execute(undone)))).message).to.include('setRollbackOnly');
    expect(await rig.gigaSpace.count('Job')).to.equal(0);
  });
});

describe('a dynamic template whose answer has found nothing', () => {
  const rig = useRig(openSpace);
  afterEach(closeSpaces);

  it('is warned of if it counts, and not if it follows the clock', async () => {
    let asked = 0;
    const listener = new Collector();
    await rig.start(PollingContainer, { name: 'counter', listener, dynamicTemplate: new Cursor(), receiveTimeout: 5 });
    await rig.start(PollingContainer, {
      listener,
      dynamicTemplate: () => new SQLQuery('Job', 'id < ?', ++asked),
      receiveTimeout: 5,
    });
    await until(() => asked > 6 && rig.logged('warn').length > 0);
    expect(rig.logged('warn').map((line) => line.split(' while')[0])).to.eql([
      'The dynamic template of counter moves on',
    ]);
  });

  it('has it used for what is written before the next answer', async () => {
    const listener = new Collector();
    const container = await rig.start(PollingContainer, { dynamicTemplate: new Cursor(), listener });
    await nextTurn();
    await rig.write([1, 2]);
    await container.idle();
    expect(listener.seen).to.eql([1, 2]);
  });
});
