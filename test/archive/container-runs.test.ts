import { writeFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect } from 'chai';
import { ArchivePollingContainer, SqliteArchiveOperationHandler, SQLQuery } from 'spaceunit';
import { sharedValkey } from '../support/servers/index.ts';
import { closeSpaces, describeEachStore, item, openSpace, temporaryFolder } from '../support/spaces.ts';

const HOUR = 3_600_000_000;

const now = () => Date.now() * 1000;

let file: string;
const started = [];

function row(id = 1) {
  const db = new DatabaseSync(file);
  const [found] = db.prepare('SELECT v, _spaceunit_stamp AS stamp FROM Item WHERE id = ?').all(id);
  db.close();
  return found;
}

function alter(change: string) {
  const db = new DatabaseSync(file);
  db.exec(`ALTER TABLE Item ${change}`);
  db.close();
}

/** Another machine archives an item when its clock shows this stamp. */
async function archiveElsewhere(stamp: number, id = 1) {
  const handler = new SqliteArchiveOperationHandler({ file });
  const metadataOf = () => ({ typeName: 'Item', declaredId: undefined, id, stamp });
  await handler.archive([item(id, { v: 'elsewhere' })], { metadataOf }).finally(() => handler.destroy());
}

async function startArchiver({ gigaSpace, logger }) {
  const archiveHandler = new SqliteArchiveOperationHandler({ file });
  const template = new SQLQuery('Item', 'held IS NULL');
  const container = new ArchivePollingContainer({ gigaSpace, archiveHandler, template, logger, recoveryInterval: 20 });
  started.push(container, archiveHandler);
  await container.start();
  return container;
}

async function archiveIn(opened, properties) {
  await opened.gigaSpace.write(item(1, properties));
  const container = await startArchiver(opened);
  await container.idle();
  await stopAll();
}

async function stopAll() {
  for (const one of started.splice(0)) await one.destroy();
}

describeEachStore("An archiver's stamps", (open, kind) => {
  beforeEach(() => (file = join(temporaryFolder(), 'archive.db')));
  afterEach(stopAll);

  it('pass those of a clock that was ahead, by no more than it was, and keep versions in order', async () => {
    const ahead = now() + HOUR;
    await archiveElsewhere(ahead);
    const opened = await open();
    const began = now();
    for (const v of [1, 2, 3]) {
      await archiveIn(opened, { v });
      expect(row().v).to.equal(v);
    }
    expect(row().stamp).to.be.within(ahead, ahead + (now() - began) + 2000);
  });

  it('follow the clock when nothing in the archive is ahead of it', async () => {
    await archiveElsewhere(now() - HOUR);
    const began = now();
    await archiveIn(await open(), { v: 1 });
    expect(row().stamp).to.be.within(began, now() + 1000);
  });

  it('pass them too if the archive was out of reach when the entry was written', async () => {
    writeFileSync(file, 'This is not a database. '.repeat(20));
    const opened = await open();
    const container = await startArchiver(opened);
    await opened.gigaSpace.write(item(1, { v: 1 }));
    while (container.stats().failures === 0) await new Promise((resolve) => setTimeout(resolve, 5));
    await container.stop();
    rmSync(file);
    await archiveElsewhere(now() + HOUR);
    await container.start();
    await container.idle();
    expect(row().v).to.equal(1);
  });

  if (kind !== 'on Valkey') return;
  it('are the same for the backup that takes over', async () => {
    await archiveElsewhere(now() + HOUR);
    const first = await open();
    await archiveIn(first, { v: 1 });
    await first.space.destroy();
    const { url } = await sharedValkey();
    await archiveIn(await openSpace({ name: first.space.name, grid: url }), { v: 2 });
    expect(row().v).to.equal(2);
  });
});

describe("An archiver's stamps, from one run of a space to the next", () => {
  beforeEach(() => (file = join(temporaryFolder(), 'archive.db')));
  afterEach(() => stopAll().then(closeSpaces));

  async function run(dataDir: string, work) {
    const opened = await openSpace({ dataDir });
    await work(opened);
    await stopAll();
    await opened.space.destroy();
  }

  it('pass those that another space has left in between', async () => {
    const dataDir = temporaryFolder();
    for (const v of [1, 2]) {
      await archiveElsewhere(now() + v * HOUR);
      await run(dataDir, (opened) => archiveIn(opened, { v }));
      expect(row().v).to.equal(v);
    }
  });

  it('do not put a replayed version above its successor, though the archive has got ahead since', async () => {
    const dataDir = temporaryFolder();
    await run(dataDir, async (opened) => {
      await archiveElsewhere(1);
      alter("ADD COLUMN ok CHECK (v <> 'parked')");
      const container = await startArchiver(opened);
      for (const v of ['parked', 'newer']) {
        await opened.gigaSpace.write(item(1, { v }));
        await container.idle();
      }
    });
    alter('DROP COLUMN ok');
    await archiveElsewhere(now() + HOUR, 2);
    await run(dataDir, async (opened) => {
      const container = await startArchiver(opened);
      expect(await container.replay()).to.equal(1);
      await opened.gigaSpace.write(item(2, { v: 'later' }));
      await container.idle();
      expect(await container.parked()).to.eql([]);
    });
    expect([row(1).v, row(2).v]).to.eql(['newer', 'later']);
  });

  it('do not put what an earlier run left waiting above the version of a later run', async () => {
    const dataDir = temporaryFolder();
    await run(dataDir, ({ gigaSpace }) => gigaSpace.write(item(1, { v: 'earlier' })));
    await run(temporaryFolder(), (opened) => archiveIn(opened, { v: 'later' }));
    // Stamps count on within a millisecond, so the third run has to begin in another.
    for (const ended = Date.now(); Date.now() <= ended;);
    await run(dataDir, async (opened) => (await startArchiver(opened)).idle());
    expect(row().v).to.equal('later');
  });
});
