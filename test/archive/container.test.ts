import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect } from 'chai';
import { ArchivePollingContainer, ArchivePollingContainerConfigurer, DynamicEventTemplate, SQLQuery } from 'spaceunit';
import { failureOf, gate, idOf, job, range, sorted, until, useRig } from '../events/rig.ts';
import { describeEachEngine } from '../support/spaces.js';

describeEachEngine('archive container', (open) => {
  const rig = useRig(open);
  const archiveHandler = { supportsBatchArchiving: () => true, archive() {} };

  it('moves the matching entries, 50 at a time, and leaves the others', async () => {
    await rig.write(range(240), (id) => ({ done: id % 2 === 0 }));
    const { container, stored, calls } = await rig.archive(undefined, { template: new SQLQuery('Job', 'done = true') });
    await container.idle();
    expect(stored).to.eql(range(120).map((n) => n * 2));
    expect(calls.map((ids) => ids.length)).to.eql([50, 50, 20]);
    expect(await rig.gigaSpace.count('Job')).to.equal(120);
    expect(container.stats()).to.include({ state: 'running', archived: 120, parked: 0, inFlight: 0 });
  });

  it('hands over one entry at a time to a handler without batch support', async () => {
    await rig.write(range(3));
    const { container, calls } = await rig.archive(undefined, { batching: false });
    await container.idle();
    expect(calls).to.eql([[0], [1], [2]]);
  });

  it('is woken by a write, and by a rollback', async () => {
    await rig.write([1]);
    const transaction = rig.transactionManager.begin();
    await transaction.run(() => rig.gigaSpace.takeById('Job', 1));
    const { stored } = await rig.archive();
    await rig.write([2]);
    await until(() => stored.length === 1);
    await transaction.rollback();
    await until(() => stored.length === 2);
    expect(stored).to.eql([2, 1]);
  });

  it('is not idle while another transaction holds a match', async () => {
    await rig.write([1, 2]);
    const transaction = rig.transactionManager.begin();
    await transaction.run(() => rig.gigaSpace.takeById('Job', 1));
    const { container, stored } = await rig.archive();
    let idle = false;
    const waiting = container.idle().then(() => (idle = true));
    await until(() => container.stats().archived === 1);
    await rig.write([3]);
    await until(() => container.stats().archived === 2);
    expect(idle).to.equal(false);
    await transaction.commit();
    await waiting;
    expect(stored).to.eql([2, 3]);
  });

  it('tells the handler each id and stamp, and whether entries come again', async () => {
    await rig.write([1, 2]);
    const seen = [];
    const { container } = await rig.archive((_ids, context, entries) => {
      seen.push({ again: context.redelivery, metadata: entries.toReversed().map((e) => context.metadataOf(e)) });
      if (seen.length === 1) throw Object.assign(new Error('refused'), { code: 'ECONNREFUSED' });
    });
    await container.idle();
    expect(seen.map(({ again }) => again)).to.eql([false, true]);
    expect(seen[0].metadata.map(({ typeName, id }) => `${typeName} ${id}`)).to.eql(['Job 2', 'Job 1']);
    expect(seen[1].metadata.map(({ stamp }) => stamp)).to.eql(seen[0].metadata.map(({ stamp }) => stamp));
  });

  it('lets timers run while it drains a backlog with a synchronous handler', async () => {
    await rig.write(range(400));
    let archivedAtTimer;
    const { container, stored } = await rig.archive(
      ([id]) => {
        if (id === 0) setTimeout(() => (archivedAtTimer = stored.length), 0);
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
      },
      { batchSize: 1 },
    );
    await container.idle();
    expect(archivedAtTimer).to.be.below(100);
  });

  it('fills a batch during its linger time', async () => {
    const { container, calls } = await rig.archive(undefined, { batchSize: 3, lingerTime: 15_000 });
    for (const id of [1, 2]) {
      await rig.write([id]);
      await until(() => container.stats().inFlight === id);
    }
    await rig.write([3, 4]);
    await until(() => container.stats().archived === 3 && container.stats().inFlight === 1);
    await container.stop();
    expect(calls).to.eql([[1, 2, 3], [4]]);
  });

  it('sends a batch that is not full when its linger time is over', async () => {
    await rig.write([1]);
    const { container, calls } = await rig.archive(undefined, { lingerTime: 20 });
    await container.idle();
    expect(calls).to.eql([[1]]);
  });

  it('adds consumers under a backlog, up to the maximum, and drops them afterwards', async () => {
    await rig.write(range(100));
    const { open, opened } = gate();
    let [busy, most] = [0, 0];
    const { container, stored } = await rig.archive(
      async () => {
        most = Math.max(most, ++busy);
        await opened;
        busy--;
      },
      { batchSize: 5, concurrentConsumers: 2, maxConcurrentConsumers: 4 },
    );
    await until(() => container.stats().consumers === 4);
    open();
    await container.idle();
    expect([most, container.stats().consumers]).to.eql([4, 2]);
    expect(sorted(stored)).to.eql(range(100));
  });

  describe('with a dynamic template', () => {
    let limit;
    const below = () => new SQLQuery('Job', 'id < ?', limit);
    class Marked {
      @DynamicEventTemplate
      expired() {
        return below();
      }
    }
    const providers = {
      'getDynamicEventTemplate()': { dynamicTemplate: { getDynamicEventTemplate: below } },
      'getDynamicTemplate()': { dynamicTemplate: { getDynamicTemplate: below } },
      'a decorated method': { dynamicTemplate: new Marked() },
      'an async function': { dynamicTemplate: async () => below() },
      'a provider given as the template': { template: new Marked() },
    };
    for (const [form, options] of Object.entries(providers)) {
      it(`asks ${form} again while idle`, async () => {
        limit = 2;
        await rig.write(range(5));
        const { container, stored } = await rig.archive(undefined, options);
        await container.idle();
        expect(stored).to.eql([0, 1]);
        limit = 4;
        await until(() => stored.length === 4);
      });
    }

    it('fails to start when the provider returns nothing', async () => {
      const error = await failureOf(rig.archive(undefined, { name: 'tweets', dynamicTemplate: () => undefined }));
      expect(error.message).to.match(/dynamic template of tweets .* returned undefined/);
    });

    it('logs a later failure of the provider once, and goes on when it works again', async () => {
      let asked = 0;
      await rig.write([1]);
      const dynamicTemplate = () => {
        if (++asked > 1 && asked < 5) throw new Error('no clock');
        return 'Job';
      };
      const { container, stored } = await rig.archive(undefined, { dynamicTemplate });
      await container.idle();
      expect(stored).to.eql([1]);
      expect(rig.logged('warn')).to.have.length(1);
      expect(rig.logged('warn')[0]).to.include('no clock');
    });
  });

  describe('stopping', () => {
    it('lets the batch in flight finish, takes no other, and can start again', async () => {
      await rig.write(range(4));
      const { open, opened } = gate();
      const { container, stored, calls } = await rig.archive(() => opened, { batchSize: 2 });
      await until(() => calls.length === 1);
      const stopped = container.stop();
      await until(() => container.stats().state === 'stopping');
      open();
      await stopped;
      expect(stored).to.eql([0, 1]);
      expect(container.stats().state).to.equal('stopped');
      await container.start();
      await container.idle();
      expect(stored).to.eql(range(4));
    });

    it('aborts, rolls back and reports what is unfinished at the deadline', async () => {
      await rig.write(range(3));
      let signal;
      const hang = (_ids, context) => ((signal = context.signal), gate().opened);
      const { container } = await rig.archive(hang, { shutdownTimeout: 20 });
      await until(() => signal);
      await container.stop();
      expect(signal.aborted).to.equal(true);
      expect(await rig.gigaSpace.count('Job')).to.equal(3);
      expect(rig.logged('warn').join()).to.match(/shutdown-timeout .* rolled back 3 entries/);
    });

    it('keeps the process alive until it is stopped, and no longer', async () => {
      const program = `
        import * as s from 'spaceunit';
        const gigaSpace = await new s.GigaSpaceConfigurer(new s.EmbeddedSpaceConfigurer('alive')).create();
        await gigaSpace.write(new s.SpaceDocument('Job', { id: 1 }));
        const container = await new s.ArchivePollingContainerConfigurer(gigaSpace).template('Job').shutdownTimeout(600000)
          .archiveHandler({ supportsBatchArchiving: () => true, archive() {} }).create();
        setTimeout(() => container.stop().then(() => console.log('stopped')), 300).unref();`;
      const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], {
        timeout: 18_000,
      });
      expect(stdout).to.equal('stopped\n');
    });
  });

  describe('options', () => {
    const mistakes: [object, RegExp][] = [
      [{ batchSize: 0 }, /batchSize must be a whole number/],
      [{ concurrentConsumers: 1.5 }, /concurrentConsumers must be a whole number/],
      [{ txTimeout: 0 }, /txTimeout must be/],
      [{ txTimeout: 1, lingerTime: 1000 }, /lingerTime must be shorter/],
      [{ lingerTime: 90_000 }, /transaction timeout of 90 s/],
      [{ useFifoGrouping: 'false' }, /useFifoGrouping must be true or false/],
      [{ gigaSpace: {} }, /gigaSpace must be a GigaSpace/],
      [{ archiveHandler: undefined }, /archiveHandler is required/],
      [{ archiveHandler: { archive() {} } }, /supportsBatchArchiving/],
      [{ template: undefined }, /template is required/],
      [{ template: 'Job', dynamicTemplate: () => 'Job' }, /cannot be combined/],
      [{ dynamicTemplate: {} }, /getDynamicEventTemplate/],
      [{ exceptionHandler: {} }, /onException/],
    ];
    for (const [options, message] of mistakes) {
      it(`refuses a mistake with "${message.source}"`, () => {
        expect(() => rig.create(ArchivePollingContainer, { archiveHandler, ...options })).to.throw(message);
      });
    }

    it('refuses to group a type that has no grouping property', async () => {
      const error = await failureOf(rig.archive(undefined, { template: 'Result', useFifoGrouping: true }));
      expect(error.message).to.match(/group/i);
    });
  });

  describe('configurer', () => {
    it('creates a started container and destroys it', async () => {
      const batches = [];
      await rig.write(range(3));
      const configurer = new ArchivePollingContainerConfigurer(rig.gigaSpace)
        .archiveHandler({ ...archiveHandler, archive: (entries) => void batches.push(entries.map(idOf)) })
        .transactionManager(rig.transactionManager)
        .batchSize(2)
        .dynamicTemplate({ getDynamicEventTemplate: () => job(undefined) });
      const container = await configurer.create();
      await container.idle();
      await configurer.destroy();
      expect(batches).to.eql([[0, 1], [2]]);
      expect(container.stats().state).to.equal('stopped');
    });

    it('leaves the start to the caller when autoStart is off', async () => {
      const configurer = new ArchivePollingContainerConfigurer(rig.gigaSpace).archiveHandler(archiveHandler);
      const container = await configurer.template('Job').autoStart(false).create();
      expect(container.stats().state).to.equal('stopped');
    });
  });
});
