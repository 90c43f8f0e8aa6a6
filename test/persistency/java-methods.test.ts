import { expect } from 'chai';
import {
  DataIteratorAdapter,
  DataSyncOperationType,
  GigaSpace,
  InitialLoadError,
  PersistentSpace,
  SpaceDataSource,
  SpaceDocument,
  SpaceSynchronizationEndpoint,
  SpaceTypeDescriptorBuilder,
} from 'spaceunit';
import { recordingLogger } from '../support/unit.ts';

class Parcel {
  constructor(id, weight) {
    Object.assign(this, { id, weight });
  }
}

const note = (id) => new SpaceDocument('Note', { id });

describe('the Java methods of endpoints and data sources', () => {
  let space, logger;
  async function open(options) {
    space = new PersistentSpace({ name: 'post', logger: (logger = recordingLogger()), ...options });
    await space.open();
    return new GigaSpace({ space });
  }
  afterEach(() => space.destroy());

  it('gives each operation its kind, id, type and entry, after introducing the type', async () => {
    const [calls, items] = [[], []];
    class Endpoint extends SpaceSynchronizationEndpoint {
      onIntroduceType(data) {
        calls.push(data.getTypeDescriptor().getTypeName());
      }
      async onOperationsBatchSynchronization(batch) {
        super.onOperationsBatchSynchronization(batch);
        calls.push(batch.getSourceDetails().getName());
        items.push(...batch.getBatchDataItems());
      }
      afterOperationsBatchSynchronization() {
        calls.push('after');
      }
    }
    const gigaSpace = await open({ syncEndpoint: new Endpoint() });
    await gigaSpace.write(new Parcel(1, 5));
    await gigaSpace.write(new Parcel(1, 6));
    await gigaSpace.takeById(Parcel, 1);
    await space.writeBehind.idle();
    await gigaSpace.write(note('a'));
    await space.writeBehind.idle();

    expect(calls.slice(0, 3)).to.eql(['Parcel', 'post', 'after']);
    expect(calls.filter((call) => /^[A-Z]/.test(call))).to.eql(['Parcel', 'Note']);
    const { WRITE, UPDATE, REMOVE } = DataSyncOperationType;
    expect(items.map((item) => item.getDataSyncOperationType())).to.eql([WRITE, UPDATE, REMOVE, WRITE]);
    expect(items.map((item) => item.supportsDataAsObject())).to.eql([true, true, true, false]);
    expect(items[2].getDataAsObject()).to.be.instanceOf(Parcel).and.eql(new Parcel(1, 6));
    expect(items[3].getDataAsDocument()).to.eql(note('a'));
    expect([items[3].getSpaceId(), items[3].getTypeDescriptor().getIdPropertyName()]).to.eql(['a', 'id']);
  });

  it('gives every change to onTransactionSynchronization if that is the only method', async () => {
    const ids = [];
    const onTransactionSynchronization = (data) =>
      ids.push(...data.getTransactionParticipantDataItems().map((item) => item.getSpaceId()));
    await (await open({ syncEndpoint: { onTransactionSynchronization } })).write(note(1));
    await space.writeBehind.idle();
    expect([ids, logger.lines]).to.eql([[1], []]);
  });

  it('does not count the empty methods of the base class', async () => {
    class Empty extends SpaceSynchronizationEndpoint {}
    class OfTransactions extends Empty {
      batches = 0;
      onTransactionSynchronization() {
        this.batches++;
      }
    }
    expect(() => new PersistentSpace({ name: 'post', syncEndpoint: new Empty() })).to.throw('one of the methods');
    const syncEndpoint = new OfTransactions();
    await (await open({ syncEndpoint })).write(note(1));
    await space.writeBehind.idle();
    expect([syncEndpoint.batches, logger.lines]).to.eql([1, []]);
  });

  it('names the methods that it does not call', async () => {
    await open({
      syncEndpoint: { onOperationsBatchSynchronization() {}, onTransactionSynchronization() {}, onAddIndex() {} },
    });
    const named = logger.lines.map(({ message }) => /^(\w+)\(\) of \w+ is never called/.exec(message)?.[1]);
    expect(named).to.eql(['onTransactionSynchronization', 'onAddIndex']);
  });

  for (const [what, make, count] of [
    ['a DataIteratorAdapter', () => new DataIteratorAdapter([note(1), note(2)].values()), 2],
    ['a promise of an array', async () => [note(1)], 1],
    ['null', () => null, 0],
  ] as const) {
    it(`loads ${what} from initialDataLoad`, async () => {
      class Source extends SpaceDataSource {
        initialDataLoad = make;
      }
      expect(await (await open({ dataSource: new Source() })).count('Note')).to.equal(count);
    });
  }

  it('closes an iterator that fails, and fails the start', async () => {
    let closed = 0;
    const iterator = {
      hasNext: async () => true,
      next: () => Promise.reject(new Error('torn')),
      close: () => closed++,
    };
    const error = await open({ dataSource: { initialDataLoad: () => iterator } }).catch((thrown) => thrown);
    expect(error).to.be.instanceOf(InitialLoadError);
    expect([error.message.endsWith('initialDataLoad() failed: torn'), closed]).to.eql([true, 1]);
  });

  it('declares the types of initialMetadataLoad before the load', async () => {
    const gigaSpace = await open({
      dataSource: {
        initialMetadataLoad: () =>
          new DataIteratorAdapter([new SpaceTypeDescriptorBuilder('Stamp').idProperty('code').create()]),
        initialDataLoad: () => [new SpaceDocument('Stamp', { code: 'x' })],
      },
    });
    expect((await gigaSpace.readById('Stamp', 'x')).properties).to.eql({ code: 'x' });
  });
});
