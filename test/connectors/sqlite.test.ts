import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect } from 'chai';
import { SpaceDocument, SqlDataSource, SqliteArchiveOperationHandler } from 'spaceunit';
import { sql } from '#dist/connectors/sql/kysely.js';
import { SqliteSession } from '#dist/connectors/sqlite/session.js';
import { temporaryFolder } from '../support/spaces.ts';

describe('The SQLite connector', () => {
  let folder: string;
  let file: string;
  beforeEach(() => (file = join((folder = temporaryFolder()), 'test.db')));

  async function answerTo(statement) {
    const session = new SqliteSession(file, true);
    try {
      await session.open();
      return Object.values((await session.run(statement))[0]);
    } finally {
      await session.close();
    }
  }

  it('has SQLite 3.51.3 or later, in which resetting the log loses no commit', async () => {
    const [version] = await answerTo(sql`select sqlite_version()`);
    expect(version.localeCompare('3.51.3', 'en', { numeric: true }), version).to.be.at.least(0);
  });

  it('syncs commits and checkpoints through to the disk', async () => {
    const settings = sql`select * from pragma_synchronous, pragma_fullfsync, pragma_checkpoint_fullfsync`;
    expect(await answerTo(settings)).to.deep.equal([2, 1, 1]);
  });

  it('has let go of the file when a handler is destroyed', async () => {
    const handler = new SqliteArchiveOperationHandler({ file });
    await handler.archive([new SpaceDocument('Item', { id: 1 })]);
    expect(readdirSync(folder)).to.include('test.db-wal');
    await handler.destroy();
    // The last connection removes the log.
    expect(readdirSync(folder)).to.deep.equal(['test.db']);
  });

  it('writes behind a tiny number, and text with a NUL, as they are', async () => {
    const db = new DatabaseSync(file);
    db.exec('create table Item (id primary key, n, s)');
    const source = new SqlDataSource({ url: `sqlite:${file}`, mappings: [{ type: 'Item' }] });
    const properties = { id: 1, n: 1e-20, s: 'a\0b' };
    const change = { operation: 'write', typeName: 'Item', idProperty: 'id', id: 1, properties, unset: [] };
    await source.synchronize([change], { signal: new AbortController().signal }).finally(() => source.destroy());
    expect(db.prepare('select n, hex(s) as s from Item').all()).to.deep.equal([{ n: 1e-20, s: '610062' }]);
    db.close();
  });

  it('lets a process that exits during a statement keep its status', async () => {
    const script = `
      import { SqliteSession } from '#dist/connectors/sqlite/session.js';
      const session = new SqliteSession(process.argv[1], true);
      await session.open();
      const sql = 'with recursive c(x) as (select 1 union all select x + 1 from c limit 20000) select x from c';
      const [first] = Array.from({ length: 1000 }, () => session.run({ sql, parameters: [] }));
      await first;
      process.exit(7);`;
    const run = promisify(execFile)(process.execPath, ['--input-type=module', '-e', script, file]);
    expect(await run.catch(({ code, signal, stderr }) => ({ code, signal, stderr }))).to.deep.equal({
      code: 7,
      signal: null,
      stderr: '',
    });
  });
});
