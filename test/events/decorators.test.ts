import { expect } from 'chai';
import {
  Archive,
  ArchivePollingContainer,
  DynamicEventTemplate,
  EventTemplate,
  ExceptionHandler,
  Notify,
  NotifyContainer,
  Polling,
  PollingContainer,
  SpaceDataEvent,
  SQLQuery,
  TransactionalEvent,
} from 'spaceunit';
import { archiveOptionsOf, archiveReferences } from '#dist/archive/archive-decorator.js';
import {
  notifyOptionsOf,
  notifyReferences,
  pollingOptionsOf,
  pollingReferences,
} from '#dist/events/containers/annotated.js';
import { idOf, range, useRig } from './rig.ts';
import { describeEachEngine } from '../support/spaces.js';

describeEachEngine('container decorators', (open) => {
  const rig = useRig(open);
  const collaborators = () => ({ gigaSpace: rig.gigaSpace, logger: rig.logger });

  @Archive({ batchSize: 2, archiveHandler: 'cold', gigaSpace: 'hot' })
  @TransactionalEvent({ timeout: 120, transactionManager: 'tx' })
  class Expired {
    @DynamicEventTemplate()
    expired() {
      return new SQLQuery('Job', 'id < 3');
    }
  }

  @Polling
  class Worker {
    errors = [];

    @EventTemplate
    jobs() {
      return 'Job';
    }

    @SpaceDataEvent()
    work(event) {
      throw new Error(`cannot do ${idOf(event)}`);
    }

    @ExceptionHandler
    failed(error) {
      this.errors.push(error.message);
    }
  }

  it('name the beans that a container needs', () => {
    expect(archiveReferences(Expired)).to.eql({
      gigaSpace: 'hot',
      archiveHandler: 'cold',
      transactional: { timeout: 120, transactionManager: 'tx' },
    });
    expect(pollingReferences(Worker)).to.eql({ gigaSpace: undefined, transactional: undefined });
    expect([archiveReferences(Worker), notifyReferences(Worker)]).to.eql([undefined, undefined]);
  });

  it('describe an archive container', async () => {
    const batches = [];
    const archiveHandler = { supportsBatchArchiving: () => true, archive: (all) => void batches.push(all.map(idOf)) };
    const options = archiveOptionsOf(new Expired(), { ...collaborators(), archiveHandler });
    await rig.write(range(5));
    await (await rig.start(ArchivePollingContainer, options)).idle();
    expect(options).to.include({ name: 'Expired', txTimeout: 120 });
    expect(batches).to.eql([[0, 1], [2]]);
  });

  it('describe a polling container with an exception handler, for a subclass too', async () => {
    const worker = new (class extends Worker {})();
    await rig.write([1]);
    const options = { ...pollingOptionsOf(worker, collaborators()), template: undefined };
    await (await rig.start(PollingContainer, options)).idle();
    expect(worker.errors).to.eql(['cannot do 1']);
  });

  it('describe a notify container whose exception handler comes from a method', async () => {
    const done = [];
    @Notify({ notify: { take: true } })
    class Auditor {
      @EventTemplate
      template = 'Job';

      onEvent() {}

      @ExceptionHandler
      handler() {
        return { onException() {}, onSuccess: (event) => done.push(idOf(event)) };
      }
    }
    const options = { ...notifyOptionsOf(new Auditor(), collaborators()), template: undefined };
    const container = await rig.start(NotifyContainer, options);
    await rig.write([1, 2]);
    await rig.gigaSpace.takeById('Job', 2);
    await container.idle();
    expect(done).to.eql([2]);
  });

  it('refuse a class with two templates', () => {
    class Torn extends Worker {
      @DynamicEventTemplate
      others() {}
    }
    const create = () => new PollingContainer(pollingOptionsOf(new Torn(), collaborators()));
    expect(create).to.throw(/Torn marks jobs and others/);
  });
});
