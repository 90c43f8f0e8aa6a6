import { expect } from 'chai';
import {
  ArchivePollingContainer,
  EmbeddedSpace,
  EntryRejectedError,
  GigaSpace,
  SpaceDocument,
  SQLQuery,
} from 'spaceunit';
import type { Target } from './shared-suite.ts';
import { failureOf, quiet, uniqueName } from './support.ts';

const HOUR = 3_600_000_000;

const idOf = (row) => row._id ?? row.id ?? row.Id ?? row.ID;

export function keysEntries(target: Target): void {
  let handler;
  let type: string;
  const documents = (rows, typeName = type) => rows.map((row) => new SpaceDocument(typeName, row));
  const valuesOf = async (name: string) => (await target.read(type)).map((row) => row[name]);

  /** One run with a new space. Resolves to the ids of what it parked. */
  async function run(rows, { typeName = type, idProperty, archiveHandler = handler } = {}) {
    const space = new EmbeddedSpace({ name: 'run', logger: quiet, types: [{ typeName, idProperty }] });
    const gigaSpace = new GigaSpace({ space });
    await gigaSpace.writeMultiple(documents(rows, typeName));
    const options = { gigaSpace, archiveHandler, template: new SQLQuery(typeName), maxAttempts: 1, logger: quiet };
    await using container = new ArchivePollingContainer(options);
    await container.start();
    await container.idle();
    const parked = await container.parked();
    await container.stop();
    await space.destroy();
    return parked.map(({ id }) => id);
  }

  beforeEach(() => {
    handler = target.handler();
    type = uniqueName('Event');
  });
  afterEach(() => handler.destroy());

  describe('a type that declares no id', () => {
    it('gives the same rows whichever entry comes first, and loses none', async () => {
      const rows = [{ id: 1 }, { id: '1' }, { Id: 'a' }, { ID: 2.5 }, { _id: 'x', id: 1 }, { _id: 7, id: 'y', Id: 8 }];
      const entries = rows.map((row, n) => ({ ...row, n }));
      const tables = [];
      for (const order of [entries, entries.toReversed()]) {
        const typeName = uniqueName('Event');
        for (const row of order) await handler.archive(documents([row], typeName));
        tables.push(await target.read(typeName));
      }
      expect(await run(entries)).to.eql([]);
      expect(await valuesOf('n')).to.have.members([0, 1, 2, 3, 4, 5]);
      for (const table of tables) expect(table).to.have.deep.members(await target.read(type));
      for (const row of [entries[0], entries[1], entries[4]]) {
        expect(tables[0]).to.deep.include(target.undeclared(row, idOf(row), true));
      }
    });

    it('keeps entries without an id, and replaces an id whichever property holds it', async () => {
      await run([{ n: 1 }, { id: 5, n: 2 }]);
      await run([{ _id: 5, n: 3 }, { n: 4 }, { _id: null, id: 6, n: 5 }]);
      expect(await valuesOf('n')).to.have.members([1, 3, 4, 5]);
    });

    it('keeps its table when it comes to declare the id', async () => {
      await run([{ id: 1, n: 1 }]);
      await handler.destroy();
      handler = target.handler();
      expect(await run([{ id: 1, n: 2 }], { idProperty: 'id' })).to.eql([]);
      expect(await valuesOf('n')).to.eql([2]);
    });

    if (!target.createTable) return;
    for (const key of ['id', 'Id', '_id']) {
      it(`uses a table that is keyed by ${key}`, async () => {
        await target.createTable(type, [key]);
        await run([{ id: 'a', v: 1 }, { v: 2 }]);
        expect(
          await run([
            { Id: 'a', v: 3 },
            { _id: 'b', v: 4 },
          ]),
        ).to.eql([]);
        expect(await valuesOf('v')).to.have.members([2, 3, 4]);
        expect(await valuesOf(key)).to.include.members(['a', 'b']);
      });
    }

    it('refuses an entry whose _id is not the id that its table is keyed by', async () => {
      await target.createTable(type, ['id']);
      const call = handler.archive(
        documents([
          { id: 'a', v: 1 },
          { _id: 'x', id: 'a' },
          { _id: 'b', id: 'b', v: 2 },
        ]),
      );
      expect((await failureOf(call, EntryRejectedError)).message).to.match(/'x' .* keyed by "id"\. Declare/);
      expect(await valuesOf('v')).to.have.members([1, 2]);
    });
  });

  describe('a compound id', () => {
    for (const isOwnTable of target.createTable ? [false, true] : [false]) {
      it(`keys ${isOwnTable ? 'a table of the user' : 'a new table'} by all of its parts`, async () => {
        if (isOwnTable) await target.createTable(type, ['n', 'source']);
        const rows = [
          { source: 'a', n: 1 },
          { source: 'a', n: 2 },
          { source: 'b', n: 1 },
        ];
        const idProperty = 'source, n';
        await run(
          rows.map((row) => ({ ...row, old: 'x' })),
          { idProperty },
        );
        const parked = await run(
          [
            { n: 1n, source: 'a', v: 2 },
            { source: '\ud800', n: 1 },
          ],
          { idProperty },
        );
        expect(parked).to.eql([['\ud800', 1]]);
        expect(await target.read(type)).to.have.deep.members([
          { ...rows[0], v: 2 },
          ...rows.slice(1).map((row) => ({ ...row, old: 'x' })),
        ]);
      });
    }
  });

  describe('after a run whose clock was ahead', () => {
    // The archive is shared with earlier tests, so each goes further ahead than the last.
    let hours = 0;
    beforeEach(async () => {
      const stamp = Date.now() * 1000 + ++hours * HOUR;
      const metadataOf = ({ properties }) => ({ typeName: type, declaredId: undefined, id: properties.id, stamp });
      const earlier = target.handler();
      await earlier.archive(documents([{ id: 1, v: 0 }]), { metadataOf }).finally(() => earlier.destroy());
    });

    it('lets each later run win', async () => {
      for (const v of [1, 2]) {
        await run([{ id: 1, v }]);
        expect(await valuesOf('v')).to.eql([v]);
      }
    });

    it('lets a direct call win, also over a run', async () => {
      for (const v of [1, 3]) {
        await handler.archive(
          documents([
            { id: 1, v: -v },
            { id: 1, v },
          ]),
        );
        expect(await valuesOf('v')).to.eql([v]);
        await run([{ id: 1, v: v + 1 }]);
        expect(await valuesOf('v')).to.eql([v + 1]);
      }
    });

    it("lets a run win whose handler is the user's own around a built-in one", async () => {
      const archive = (entries, context) => handler.archive(entries, { ...context });
      await run([{ id: 1, v: 1 }], { archiveHandler: { archive, supportsBatchArchiving: () => true } });
      expect(await valuesOf('v')).to.eql([1]);
    });
  });
}
