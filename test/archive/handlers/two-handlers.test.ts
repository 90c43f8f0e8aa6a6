import { expect } from 'chai';
import { MongoClient } from 'mongodb';
import {
  ArchivePollingContainer,
  EmbeddedSpace,
  EntryRejectedError,
  GigaSpace,
  MongoArchiveOperationHandler,
  SpaceDocument,
} from 'spaceunit';
import { serverOrSkip, sharedMongo } from '../../support/servers/index.ts';
import { quiet, uniqueName } from './support.ts';

const IDS = [...Array(20).keys()];
const GOOD = IDS.filter((id) => id !== 7);

describe('A handler that calls two built-in ones, of which the first rejects an entry', () => {
  let uri, client, names, first, second;
  before(async function () {
    ({ uri } = await serverOrSkip(this, sharedMongo));
    client = new MongoClient(uri);
  });
  beforeEach(async () => {
    names = [uniqueName('first'), uniqueName('second')];
    await client.db(names[0]).createCollection('Event', { validator: { id: { $ne: 7 } } });
    [first, second] = names.map((db) => new MongoArchiveOperationHandler({ uri, db }));
  });
  afterEach(() => Promise.all([first.destroy(), second.destroy()]));
  after(() => client?.close());

  async function inTurn(entries, context) {
    await first.archive(entries, context);
    await second.archive(entries, context);
  }

  async function drain(archive, options = {}) {
    const space = new EmbeddedSpace({ name: uniqueName('events'), logger: quiet });
    const gigaSpace = new GigaSpace({ space });
    await gigaSpace.writeMultiple(IDS.map((id) => new SpaceDocument('Event', { id })));
    const archiveHandler = { supportsBatchArchiving: () => true, archive };
    const container = new ArchivePollingContainer({
      gigaSpace,
      archiveHandler,
      template: 'Event',
      logger: quiet,
      ...options,
    });
    await container.start();
    await container.idle();
    const stats = container.stats();
    await container.destroy();
    await space.destroy();
    for (const name of names) expect(await client.db(name).collection('Event').distinct('_id')).to.eql(GOOD);
    return stats;
  }

  it('gets the other entries into both', async () => {
    expect(await drain(inTurn)).to.include({ archived: 19, parked: 1 });
  });

  it('does so too if it throws the list in an error of its own', async () => {
    const wrapping = (entries, context) =>
      inTurn(entries, context).catch(({ rejections }) => Promise.reject(new EntryRejectedError('No', { rejections })));
    expect(await drain(wrapping)).to.include({ archived: 19, parked: 1 });
  });

  it('shows an exception handler that entry alone', async () => {
    const seen = [];
    const exceptionHandler = (_error, entries) => void seen.push(entries.map(({ properties }) => properties.id));
    expect(await drain(inTurn, { exceptionHandler })).to.include({ archived: 19, letGo: 1 });
    expect(seen).to.eql([[7]]);
  });
});
