import { expect } from 'chai';
import { beansXml, writeUnit } from '../support/unit.js';
import { expectStatus, killChildren, spaceunit } from './launch.js';

const THING = 'console.log("loading"); export class Thing { name = ""; constructor() { throw new Error("made"); } }';

const thingNamed = (name) => `<bean class="./thing.mjs#Thing"><property name="name" value="${name}"/></bean>`;

describe('spaceunit validate', () => {
  afterEach(killChildren);

  it('passes a good unit, and makes none of its beans', async () => {
    const result = await spaceunit(writeUnit(thingNamed('x'), { 'thing.mjs': THING }), ['validate', '.']);
    expectStatus(result, 0);
    expect(result.stdout).to.equal('Checked 1 file: no problems.\n');
  });

  it('reports the problems of many files and folders in one pass', async () => {
    const root = writeUnit(undefined, {
      'units/a/pu.xml': beansXml('<baen id="a"/>'),
      'units/b/META-INF/spring/pu.xml': beansXml(''),
      'other.xml': beansXml('<alias name="nobody" alias="b"/>'),
    });
    const result = await spaceunit(root, ['validate', 'units', 'other.xml', 'missing.xml']);
    expectStatus(result, 1);
    expect(result.stderr).to.match(/^units\/a\/pu\.xml:2:\d+: error: .*\n {2}<baen id="a"\/>\n +\^\n.*bean/m);
    expect(result.stderr).to.match(/^other\.xml:2:\d+: error: .*nobody/m);
    expect(result.stderr).to.match(/^missing\.xml:1:1: error: .*does not exist/m);
    expect(result.stdout).to.equal(`Checked 4 files: ${result.stderr.match(/: error: /g).length} errors.\n`);
  });

  it('gives tools nothing but JSON on standard output', async () => {
    const root = writeUnit(thingNamed('${who}'), { 'thing.mjs': THING });
    const result = await spaceunit(root, ['validate', 'pu.xml', '--format', 'json']);
    expectStatus(result, 1);
    const [diagnostic, ...others] = JSON.parse(result.stdout);
    expect(diagnostic).to.include({ file: 'pu.xml', line: 2, severity: 'error' });
    expect(diagnostic.message).to.include('who');
    expect(others).to.be.empty;
  });

  for (const flags of ['-D who=x', '--properties my.properties', '--schema-only']) {
    it(`needs no other value for a placeholder with ${flags}`, async () => {
      const root = writeUnit(thingNamed('${who}'), { 'thing.mjs': THING, 'my.properties': 'who=x' });
      expectStatus(await spaceunit(root, ['validate', '.', ...flags.split(' ')]), 0);
    });
  }

  it('shows neither a password nor a control character of a faulty line', async () => {
    const root = writeUnit('<bean clas="\u009b2J"><property name="password" value="hunter2"/></bean>');
    for (const format of ['text', 'json']) {
      const result = await spaceunit(root, ['validate', '.', '--format', format]);
      expectStatus(result, 1);
      expect(result.stdout + result.stderr)
        .to.include('clas=')
        .and.not.include('hunter2')
        .and.not.include('\u009b');
    }
  });
});
