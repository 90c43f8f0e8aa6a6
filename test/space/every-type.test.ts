import { randomUUID } from 'node:crypto';
import { expect } from 'chai';
import { GigaSpace, InvalidEntryError, QueryError, SpaceDocument, SpaceProxy, SQLQuery } from 'spaceunit';
import { serverOrSkip, sharedValkey } from '../support/servers/index.ts';
import { closeSpaces, describeEachStore, expectRejection, item, openSpace } from '../support/spaces.js';

class Memo {
  id = 1;
}

const labels = (entries) => entries.map((one) => `${one.typeName ?? 'Memo'} ${(one.properties ?? one).id}`).sort();

describeEachStore('A template of Object', (open) => {
  it('matches the entries of all types, each in the form that it was written in', async () => {
    const { gigaSpace } = await open();
    await gigaSpace.writeMultiple([item(1), item(2), new Memo()]);

    for (const template of [Object, {}, null, new SQLQuery(Object, '')]) {
      expect(labels(await gigaSpace.readMultiple(template))).to.eql(['Item 1', 'Item 2', 'Memo 1']);
    }
    expect(labels(await gigaSpace.readMultiple(new SQLQuery(Object, 'id = 1')))).to.eql(['Item 1', 'Memo 1']);
    expect(await gigaSpace.count(Object)).to.equal(3);
    expect(await gigaSpace.clear(null)).to.equal(3);
    expect(await gigaSpace.count(Memo)).to.equal(0);
  });

  it('waits for a type that the space has not met, and gives it back at a rollback', async () => {
    const { gigaSpace, manager } = await open();
    await gigaSpace.count(Object);
    const transaction = manager.begin();
    const taking = transaction.run(() => gigaSpace.take(Object, { timeout: 30_000 }));
    await gigaSpace.write(new Memo());

    expect(await taking).to.be.instanceOf(Memo);
    await transaction.rollback();
    expect(await gigaSpace.count(Object)).to.equal(1);
  });

  it("leaves the space's own records alone", async () => {
    const { gigaSpace } = await open();
    await gigaSpace.write(new SpaceDocument('spaceunit:test:1', { id: 1 }));

    expect(await gigaSpace.clear(Object)).to.equal(0);
    expect(await gigaSpace.count('spaceunit:test:1')).to.equal(1);
  });

  it('is not what undefined means, and is no type to write', async () => {
    const { gigaSpace } = await open();
    await expectRejection(gigaSpace.clear(undefined), QueryError, /is no template/);
    await expectRejection(gigaSpace.clear({ id: undefined }), QueryError, /is no template/);
    await expectRejection(gigaSpace.write(new SpaceDocument('java.lang.Object')), InvalidEntryError, /type name/);
  });
});

describe('A template of Object, through a proxy', () => {
  afterEach(closeSpaces);

  it('sees the types that only another process has written', async function () {
    const { url: grid } = await serverOrSkip(this, sharedValkey);
    const { gigaSpace, space, logger } = await openSpace({ name: `test-${randomUUID()}`, grid });
    await gigaSpace.write(item(1));
    const proxy = new SpaceProxy({ name: space.name, grid, logger });
    await proxy.open();
    try {
      const remote = new GigaSpace({ space: proxy });
      expect(await remote.clear(Object)).to.equal(1);
      const taking = remote.take(Object, { timeout: 30_000 });
      await gigaSpace.write(new SpaceDocument('Late', { id: 7 }));
      expect(labels([await taking])).to.eql(['Late 7']);
    } finally {
      await proxy.destroy();
    }
  });
});
