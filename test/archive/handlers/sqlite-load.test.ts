import { join } from 'node:path';
import { expect } from 'chai';
import { EntryRejectedError, SpaceDocument, SqlDataSource, SqliteArchiveOperationHandler } from 'spaceunit';
import { closeAll, open } from '../../persistency/rig.ts';
import { expectRejection, temporaryFolder } from '../../support/spaces.ts';

const DATE = new Date('2024-02-29T12:34:56.789Z');

describe('A load from a SQLite archive', () => {
  let file: string;
  beforeEach(() => (file = join(temporaryFolder(), 'archive.db')));
  afterEach(closeAll);

  async function archive(...rows) {
    const handler = new SqliteArchiveOperationHandler({ file });
    await handler.archive(rows.map((row) => new SpaceDocument('Event', row))).finally(() => handler.destroy());
  }
  async function loaded() {
    const dataSource = new SqlDataSource({ url: `sqlite:${file}`, mappings: [{ type: 'Event' }] });
    return (await open({ dataSource })).all('Event');
  }

  it('gives Dates, objects and booleans back, and leaves text and numbers that look like them', async () => {
    const row = { id: 1, at: DATE, o: { a: [2n ** 60n] }, list: [], yes: true, iso: DATE.toJSON(), json: '{}', one: 1 };
    const empty = Object.fromEntries(Object.keys(row).map((name) => [name, null]));
    await archive({ ...empty, id: 2 });
    await archive(row);
    expect(await loaded()).to.eql([row, { ...empty, id: 2 }]);
  });

  it('gives a Date id back', async () => {
    await archive({ id: DATE });
    expect(await loaded()).to.eql([{ id: DATE }]);
  });

  for (const order of ['first', 'last']) {
    it(`converts nothing that may have been written as it is stored, if that came ${order}`, async () => {
      const rows = [
        { id: 1, at: DATE.toJSON(), flag: 1, either: 'no', A: DATE },
        { id: 2, at: DATE, flag: false, either: true, a: true },
      ];
      for (const row of order === 'first' ? rows : rows.toReversed()) await archive(row);
      expect(await loaded()).to.eql([
        { ...rows[0], a: null },
        { ...rows[1], at: DATE.toJSON(), flag: 0, A: null },
      ]);
    });
  }

  it('is not changed by an entry that was rejected', async () => {
    await expectRejection(archive({ id: 1, at: DATE, n: 1 }, { id: 2, at: 'soon', n: NaN }), EntryRejectedError);
    expect(await loaded()).to.eql([{ id: 1, at: DATE, n: 1 }]);
  });
});
