import { expect } from 'chai';
import { SpaceDocument } from 'spaceunit';
import { samplesOf, serve, stopServing } from '../console/rig.ts';
import { eventually } from '../grid/launching.ts';
import { problemsOf, startUnit } from '../support/unit.ts';

const FILES = {
  'package.json': '{"type":"module"}',
  'handler.js': `
    import { EntryRejectedError, UnavailableError } from 'spaceunit';
    export class Handler {
      ids = [];
      supportsBatchArchiving() { return true; }
      archive(documents) {
        if (this.outage) throw new UnavailableError(this.outage);
        const ids = documents.map(({ properties }) => properties.id);
        if (ids.includes(this.bad)) throw new EntryRejectedError('No good');
        this.ids.push(...ids);
      }
    }`,
};
const BEANS = `<os-core:embedded-space id="space" space-name="events"/><os-core:giga-space id="gigaSpace" space="space"/>
  <bean id="a" class="./handler.js#Handler"/><bean id="b" class="./handler.js#Handler"/>`;
const archiver = (handlers, id = 'archiver') =>
  `<os-archive:archive-container id="${id}" giga-space="gigaSpace" archive-handler="${handlers}" recovery-interval="50">` +
  '<os-core:sql-query class-name="Event" where="id &gt; 0"/></os-archive:archive-container>';
const write = (unit, ...ids) =>
  unit.getBean('gigaSpace').writeMultiple(ids.map((id) => new SpaceDocument('Event', { id })));

describe('A unit with several archives on one container', () => {
  afterEach(stopServing);

  const decorated = `
    import { Archive, EventTemplate } from 'spaceunit';
    @Archive({ name: 'archiver', archiveHandler: ['a', 'b'] })
    export class Archiver { @EventTemplate() template() { return 'Event'; } }`;
  for (const [form, xml] of Object.entries({
    'an attribute': archiver('a, b'),
    'a decorator': '<os-archive:annotation-support/><bean class="./archiver.ts#Archiver"/>',
  })) {
    it(`names them by their beans, in ${form}`, async () => {
      const unit = await startUnit(BEANS + xml, { ...FILES, 'archiver.ts': decorated });
      await write(unit, 1, 2);
      await unit.idle();
      for (const name of ['a', 'b']) expect(unit.getBean(name).ids).to.eql([1, 2]);
      expect(unit.getBean('archiver').stats().archives).to.have.keys('a', 'b');
    });
  }

  it('reports a name that is no handler, and a container that has only some of them', async () => {
    const problemIn = async (xml) => (await problemsOf(BEANS + xml, FILES)).join('\n');
    expect(await problemIn(archiver('a, c'))).to.include('no bean named "c"');
    expect(await problemIn(archiver('a, space'))).to.include('an archive handler');
    expect(await problemIn(archiver('a, b') + archiver('b', 'other'))).to.include('archive-handler="a, b"');
    expect(await problemIn(archiver('a, b') + archiver('b,a', 'other'))).to.equal('');
  });

  it('drains into the one that works when it stops in memory', async () => {
    const unit = await startUnit(BEANS + archiver('a, b'), FILES);
    const [a, b] = ['a', 'b'].map((name) => unit.getBean(name));
    b.outage = 'No route';
    await write(unit, ...Array.from({ length: 2000 }, (_, at) => at + 1));
    await unit.stop();
    expect(a.ids).to.have.length(2000);
  });

  it("shows each archive's backlog and errors in the status, the ledger and the metrics", async () => {
    const { unit, status, get } = await serve(await startUnit(BEANS + archiver('a, b'), FILES));
    unit.getBean('b').outage = 'No route';
    await write(unit, 1, 2, 3);
    const { containers, spaces } = await eventually(async () => {
      const now = await status();
      const [a, b] = now.containers[0].archives;
      return a.archived === 3 && a.backlog === 0 && b.failures > 0 && now;
    });
    const figuresOf = (one) => [one.name, one.state, one.archived, one.backlog, one.lastError?.message];
    expect([...containers, ...containers[0].archives].map(figuresOf)).to.eql([
      ['archiver', 'retrying', 0, 3, 'No route'],
      ['archiver/a', 'running', 3, 0, undefined],
      ['archiver/b', 'retrying', 0, 3, 'No route'],
    ]);
    expect(spaces[0].ledger[0]).to.deep.include({ waiting: 3, backlogs: { 'archiver/a': 0, 'archiver/b': 3 } });

    const samples = samplesOf((await get('/metrics')).raw);
    const of = (name, archive) =>
      samples[`spaceunit_archive_${name}{container="archiver",archive="${archive}",partition="1",member="1"}`];
    expect([of('backlog_entries', 'a'), of('backlog_entries', 'b'), of('failures_total', 'a')]).to.eql([0, 3, 0]);
    expect(of('failures_total', 'b')).to.be.above(0);
    expect(Object.keys(samples).filter((name) => name.startsWith('spaceunit_backlog_entries'))).to.have.length(1);
    const { nodes } = (await get('/api/wiring')).body;
    expect(nodes.filter(({ kind }) => kind !== 'space').map(({ name }) => name)).to.eql(['archiver', 'a', 'b']);
  });

  it('pauses one archive, and lists and replays what one has parked', async () => {
    const { unit, post, get, server } = await serve(await startUnit(BEANS + archiver('a, b'), FILES));
    const [a, b] = ['a', 'b'].map((name) => unit.getBean(name));
    b.bad = 2;
    expect((await post('/api/containers/archiver%2Fb/pause')).body.state).to.equal('paused');
    await write(unit, 1, 2);
    await eventually(() => a.ids.length === 2);
    expect(b.ids).to.eql([]);
    await post('/api/containers/archiver/resume');
    expect(server.controller.paused).to.eql([]);
    await unit.idle();

    const { entries } = (await get('/api/containers/archiver/parked')).body;
    expect(entries.map(({ id, archive, error }) => [id, archive, error])).to.eql([[2, 'b', 'b: No good']]);
    b.bad = undefined;
    expect((await post('/api/containers/archiver/parked/replay', { all: true })).body).to.eql({ replayed: 1 });
    await unit.idle();
    for (const { ids } of [a, b]) expect(ids).to.eql([1, 2]);
  });
});
