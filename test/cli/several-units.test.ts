import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { clientOf } from '../console/rig.ts';
import { serverOrSkip, sharedValkey } from '../support/servers/index.ts';
import { beansXml } from '../support/unit.ts';
import { archiving, feeding, owning, reaching, turning, writeUnits } from '../unit/several-units.ts';
import { expectStatus, killChildren, launch, spaceunit } from './launch.ts';

describe('spaceunit run with several units', function () {
  this.timeout(240_000);
  afterEach(killChildren);

  for (const onGrid of [false, true]) {
    it(`feeds, serves, drains and sums up all of them ${onGrid ? 'on a grid' : 'with no server'}`, async function () {
      const grid = onGrid ? ['--grid', (await serverOrSkip(this, sharedValkey)).url, '--partitions', '2'] : [];
      const name = randomUUID();
      const { root } = writeUnits({
        feeder: reaching(name) + turning('Order', 'Bill', 'step') + feeding(10),
        processor: owning(name) + turning('Bill', 'Paid', 'step') + archiving('Paid'),
      });
      const args = ['run', 'feeder', 'processor', '--feed', 'Bill=-', '--exit-when-idle', '--http', '0', ...grid];
      const { child, shown, ended } = launch(root, args, { env: { SPACEUNIT_HTTP_TOKEN: '' } });
      const { post, status } = clientOf(/http:\S+/.exec((await shown('Started feeder')).stderr)[0]);
      expect((await post('/api/documents/Bill', { id: 101 })).body.written).to.equal(1);
      const { state, instances, containers } = await status();
      expect(containers.map((one) => one.name)).to.have.members([
        'processor/step',
        'processor/archiver',
        'feeder/step',
      ]);
      const members = ['processor/1', ...(onGrid ? ['processor/2'] : []), 'feeder/1'];
      expect([state, ...instances.map((one) => one.name)]).to.eql(['ready', ...members]);
      child.stdin.end('{"id":100}\n');
      const outcome = await ended;
      expectStatus(outcome, 0);
      expect(outcome.stdout)
        .to.include('feeder/step processed 10 entries; 0 parked.')
        .and.include('processor/step processed 12 entries; 0 parked.')
        .and.include('archiver archived 12 entries')
        .and.include(`0 entries remain in the space "${name}".`);
      const started = [...outcome.stderr.matchAll(/Instance (\w+)\/\d .* has started/g)].map(([, unit]) => unit);
      expect(started).to.eql(onGrid ? ['processor', 'processor', 'feeder'] : []);
    });
  }

  it('refuses two values for one variable, and shows neither', async () => {
    const files = { 'a/.env': 'DATABASE=hunter1', 'b/.env': 'DATABASE=hunter2' };
    const outcome = await spaceunit(writeUnits({ a: owning('a'), b: owning('b') }, files).root, ['run', 'a', 'b']);
    expectStatus(outcome, 1);
    expect(outcome.stderr).to.include('give DATABASE different values').and.not.include('hunter');
  });

  it('watches each of them, and keeps them running while a space would be missing', async () => {
    const { root } = writeUnits({ processor: owning('orders'), feeder: reaching('orders') });
    const { child, shown, ended } = launch(root, ['run', 'processor', 'feeder', '--watch']);
    await shown('Started processor, feeder');
    writeFileSync(join(root, 'feeder/pu.xml'), beansXml(reaching('bills')));
    expect((await shown('carries on')).stderr).to.include('none of the units has the space "bills"');
    child.kill('SIGTERM');
    expectStatus(await ended, 0);
  });

  it("runs the manual's example", async () => {
    const page = readFileSync(new URL('../../docs/several-units.md', import.meta.url), 'utf8');
    const units = [...page.matchAll(/<!-- (\w+)\/pu\.xml -->\n([^`]+)/g)].map(([, name, xml]) => [name, xml]);
    const code = /```js\n([^`]+)/.exec(page)[1].replace("'spaceunit'", `'${import.meta.resolve('spaceunit')}'`);
    const { root } = writeUnits(Object.fromEntries(units), { 'main.js': code });
    expect(await spaceunit(root, [], { main: 'main.js' })).to.eql({ status: 0, stdout: '1\n', stderr: '' });
  });
});
