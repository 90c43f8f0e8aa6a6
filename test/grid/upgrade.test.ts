import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect } from 'chai';
import { SpaceDocument } from 'spaceunit';
import { killChildren, launch } from '../cli/launch.ts';
import { lastRelease } from '../support/last-release.ts';
import { writeUnit } from '../support/unit.ts';
import { eventually, linesOf } from './launching.ts';
import { figuresOf, range, useGrid } from './rig.ts';

describe('A rolling upgrade from the last release', function () {
  this.timeout(300_000);
  const rig = useGrid();
  let release;
  before(async function () {
    this.timeout(900_000);
    release = await lastRelease();
    if (!release) this.skip();
  });
  afterEach(killChildren);

  it('archives every event and writes every change behind, whichever release is the primary', async () => {
    const root = writeUnit(`
      <os-core:sql-data-source id="db" url="sqlite:people.db"><os-core:mapping type-name="Person"/></os-core:sql-data-source>
      <os-core:embedded-space id="space" space-name="${rig.name}" space-data-source="db" space-sync-endpoint="db">
        <os-core:space-type type-name="Person"><os-core:id property="id"/></os-core:space-type>
      </os-core:embedded-space>
      <os-core:giga-space id="gigaSpace" space="space"/>
      <os-archive:sqlite-archive-handler id="handler" file="archive.db"/>
      <os-archive:archive-container id="archiver" giga-space="gigaSpace" archive-handler="handler">
        <os-core:sql-query class-name="Event" where=""/>
      </os-archive:archive-container>`);
    const [people, archive] = ['people.db', 'archive.db'].map((file) => {
      const database = new DatabaseSync(join(root, file), { returnArrays: true, timeout: 60_000 });
      return rig.own(database, () => database.close());
    });
    // With a rollback journal, two processes of the last release can lock each other out for good.
    people.exec('PRAGMA journal_mode = WAL');
    people.exec('CREATE TABLE Person (id INTEGER PRIMARY KEY, round INTEGER)');
    const column = (database, sql) => database.prepare(sql).all().flat();

    // Roles change only when the test says so, however busy the machine is.
    const grid = `${rig.server.url}?primary-lease=300000`;
    async function start(main, instance, role, ...more) {
      const flags = ['--grid', grid, '--partitions', '2', '--instance', String(instance), ...more];
      const launcher = launch(root, ['run', '.', ...flags, '--log-level', 'info'], { main });
      await launcher.shown(`is ${role} of partition`);
      await launcher.shown('Started');
      return launcher;
    }
    const old = join(release, 'dist/cli/main.js');
    const stop = (launcher, signal) => (launcher.child.kill(signal), launcher.ended);
    const format = () => rig.server.command('HGET', `spaceunit:{${rig.name}}`, 'format');

    const olds = await Promise.all([1, 2].map((instance) => start(old, instance, 'the primary')));
    const news = await Promise.all([1, 2].map((instance) => start(undefined, instance, 'a backup')));
    const { gigaSpace, space } = await rig.proxy();
    let rounds = 0;
    /** Events declare no id, and the new release is the first to write one. */
    async function write() {
      const round = rounds++;
      await gigaSpace.writeMultiple(range(100, 100 * round).map((id) => new SpaceDocument('Event', { id })));
      await gigaSpace.writeMultiple(range(10).map((id) => new SpaceDocument('Person', { id, round })));
    }
    async function expectStored() {
      await eventually(async () => (await gigaSpace.count('Event', { isolation: 'read-committed' })) === 0);
      expect(column(archive, 'SELECT id FROM Event WHERE id >= 0 ORDER BY id')).to.eql(range(100 * rounds));
      await eventually(() => column(people, `SELECT id FROM Person WHERE round = ${rounds - 1}`).length === 10);
    }
    await write();
    await expectStored();

    await write();
    await stop(olds[0], 'SIGKILL');
    await write();
    const [state] = await rig.server.command('KEYS', `*{${rig.name}:1:*}:state`);
    await rig.server.command('HSET', state, 'primaryUntil', 0);
    await news[0].shown('is the primary');
    // The old release may still start, and what it writes reaches a primary of either release.
    writeFileSync(join(root, 'late.jsonl'), linesOf(range(50, -50).map((id) => ({ id }))));
    const late = await start(old, 1, 'a backup', '--feed', 'Event=late.jsonl');
    await eventually(() => column(archive, 'SELECT id FROM Event WHERE id < 0').length === 50);
    await expectStored();
    expect(await format()).to.equal('1');

    await Promise.all([write(), stop(late, 'SIGTERM'), stop(olds[1], 'SIGTERM')]);
    await write();
    await expectStored();
    await eventually(async () => (await format()) === '2');
    const { written, archived, taken = 0 } = (await figuresOf(space)).Event;
    expect(archived + taken).to.equal(written);
  });
});
