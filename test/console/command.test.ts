import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { expectStatus, killChildren, launch, spaceunit } from '../cli/launch.ts';
import { archivedIn, eventually, groupedUnit, linesOf, step } from '../grid/launching.ts';
import { serverOrSkip, sharedValkey } from '../support/servers/index.ts';
import { writeUnit } from '../support/unit.ts';
import { clientOf, LINES, samplesOf, serveTweets, stopServing } from './rig.ts';

const NO_TOKEN = { env: { SPACEUNIT_HTTP_TOKEN: '' } };

async function launchServing(root, args, token = '') {
  const run = launch(root, ['run', '.', '--http', '0', ...args], { env: { SPACEUNIT_HTTP_TOKEN: token } });
  const [url] = /http:\/\/127\.0\.0\.1:\d+/.exec((await run.shown('The console is at')).stderr);
  return { ...run, ...clientOf(url, token ? { authorization: `Bearer ${token}` } : {}) };
}

describe('run --http', function () {
  this.timeout(180_000);
  afterEach(killChildren);
  afterEach(stopServing);

  it('is healthy but not ready during the initial load, and ends with the unit', async () => {
    const source = `
      import { existsSync, writeFileSync } from 'node:fs';
      import { setTimeout as delay } from 'node:timers/promises';
      import { SpaceDocument } from 'spaceunit';
      export class Source {
        async *initialLoad() {
          writeFileSync('loading', '');
          while (!existsSync('go')) await delay(10);
          yield [new SpaceDocument('Person', { id: 1 })];
        }
      }`;
    const xml = `<bean id="db" class="./source.js#Source"/>
      <os-core:embedded-space id="space" space-name="people" space-data-source="db"/>`;
    const root = writeUnit(xml, { 'package.json': '{"type":"module"}', 'source.js': source });
    const { get, post, shown, child, ended } = await launchServing(root, []);
    await eventually(() => existsSync(join(root, 'loading')));
    const during = [await get('/healthz'), await get('/readyz'), await post('/api/query', { type: 'Person' })];
    expect(during.map(({ status }) => status)).to.eql([200, 503, 503]);
    expect(samplesOf((await get('/metrics')).raw)).to.eql({ spaceunit_ready: 0 });

    writeFileSync(join(root, 'go'), '');
    await shown('Started');
    expect((await get('/readyz')).body).to.eql({ ready: true, state: 'ready' });
    expect((await post('/api/query', { type: 'Person' })).body.entries).to.eql([{ id: 1 }]);
    expect((await get('/api/wiring')).body.edges).to.eql([{ from: 'source:1', to: 'space:people' }]);
    child.kill('SIGTERM');
    expectStatus(await ended, 0);
  });

  it('does not take a paused container for an idle one', async () => {
    const { root } = groupedUnit();
    const { post, container, shown, child, ended } = await launchServing(root, [
      '--feed',
      'Step=-',
      '--exit-when-idle',
    ]);
    await shown('Started');
    await post('/api/containers/archiver/pause');
    child.stdin.end(linesOf([step(1), step(2)]));
    await eventually(async () => (await container()).backlog === 2);
    await post('/api/containers/archiver/resume');
    expectStatus(await ended, 0);
    expect(archivedIn(root)).to.have.length(2);
  });

  it('refuses a malformed address, a taken port, and another host without a token', async () => {
    const { root } = groupedUnit();
    const taken = new URL((await serveTweets()).url).port;
    const cases = [
      ['70000', 2, '0.0.0.0:8080'],
      [taken, 1, 'another program listens there'],
      ['0.0.0.0:0', 1, 'set SPACEUNIT_HTTP_TOKEN'],
    ];
    for (const [address, status, advice] of cases) {
      const outcome = await spaceunit(root, ['run', '.', '--http', address, '--exit-when-idle'], NO_TOKEN);
      expectStatus(outcome, status);
      expect(outcome.stderr).to.include(advice);
    }
  });

  it('loads nothing of the console without the flag', async () => {
    const hooks = `export function load(url, context, next) {
      if (/dist\\/console\\/|prom-client/.test(url)) throw new Error('Loaded ' + url);
      return next(url, context);
    }`;
    const register = `import { register } from 'node:module'; register('./hooks.js', import.meta.url);`;
    const { root } = groupedUnit('', { 'hooks.js': hooks, 'register.js': register });
    const run = (...more) =>
      spaceunit(root, ['run', '.', '--exit-when-idle', ...more], { node: ['--import', './register.js'] });
    expectStatus(await run(), 0);
    expect((await run('--http', '0')).stderr).to.include('Loaded file:');
  });

  describe('under a supervisor', () => {
    let grid;
    before(async function () {
      grid = (await serverOrSkip(this, sharedValkey)).url;
    });

    it('serves all partitions and backups from one address, and keeps a pause through a restart', async () => {
      const { root } = groupedUnit(
        '<os-sla:sla cluster-schema="partitioned" number-of-instances="2" number-of-backups="1"/>',
      );
      const { get, post, status, container, shown, child, ended } = await launchServing(
        root,
        ['--grid', grid],
        'sesame',
      );
      const roles = async () =>
        (await status()).instances
          .map(({ partition, role }) => `${partition} ${role}`)
          .sort()
          .join();
      const allThere = () => eventually(async () => (await roles()) === '1 backup,1 primary,2 backup,2 primary');
      await shown('Started');
      await allThere();

      await post('/api/containers/archiver/pause');
      const bad = Array.from({ length: 6 }, (_, at) => step(60 + at, { Bad: true }));
      const steps = [...Array.from({ length: 60 }, (_, at) => step(at)), ...bad];
      expect((await post('/api/documents/Step', linesOf(steps), LINES)).body.written).to.equal(66);
      const query = { type: 'Step', where: 'Id < 6 ORDER BY Id' };
      expect((await post('/api/query', query)).body.entries).to.eql(steps.slice(0, 6));
      expect((await post('/api/query', { ...query, where: '=' })).code).to.equal('bad-query');

      // With both gone, a successor is the primary from its start, and has work at once.
      const pids = (await status()).instances.filter(({ partition }) => partition === 1).map(({ pid }) => pid);
      for (const pid of pids) process.kill(pid, 'SIGTERM');
      await eventually(async () => (await get('/readyz')).body.state === 'degraded');
      await eventually(async () => (await status()).instances.every(({ pid }) => !pids.includes(pid)));
      await allThere();
      expect(archivedIn(root)).to.eql([]);
      const waiting = await eventually(() => container().then((one) => one.backlog === 66 && one));
      expect([waiting.state, archivedIn(root), typeof waiting.oldestWaitingAt]).to.eql(['paused', [], 'string']);

      await post('/api/containers/archiver/resume');
      await eventually(() => container().then(({ processed, parked }) => processed === 60 && parked === 6));
      const archived = Object.entries(samplesOf((await get('/metrics')).raw)).filter(([name]) =>
        name.startsWith('spaceunit_archived_total'),
      );
      expect([archived.length, archived.filter(([, count]) => count > 0).length]).to.eql([4, 2]);
      expect((await status()).spaces[0].ledger[0]).to.include({ written: 66, waiting: 0, parked: 6, archived: 60 });
      const written = Object.entries(samplesOf((await get('/metrics')).raw)).filter(([name]) =>
        name.includes('ledger_written'),
      );
      expect(written.map(([, count]) => count)).to.eql([33, 33]);
      const pages = [0, 4].map((offset) => get(`/api/containers/archiver/parked?limit=4&offset=${offset}`));
      expect((await Promise.all(pages)).flatMap(({ body }) => body.entries.map(({ id }) => id))).to.have.members(
        bad.map(({ Id }) => Id),
      );
      expect((await post('/api/containers/archiver/parked/discard', { all: true })).body).to.eql({ discarded: 6 });

      child.kill('SIGTERM');
      const outcome = await ended;
      expectStatus(outcome, 0);
      expect(outcome.stderr).not.to.include('sesame');
    });
  });
});
