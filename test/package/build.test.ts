import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { expect } from 'chai';
import * as spaceunit from 'spaceunit';
import { loadSchemas } from '#dist/config/schema/schemas.js';
import { writeUnit } from '../support/unit.ts';

const REPOSITORY = fileURLToPath(new URL('../..', import.meta.url));
const DIST = join(REPOSITORY, 'dist');

describe('The build', () => {
  it('keeps the name of every exported class', () => {
    const classes = Object.entries(spaceunit).filter(([, value]) =>
      /^class\b/.test(typeof value === 'function' && String(value)),
    );
    expect(classes).to.have.length.above(50);
    expect(classes.map(([, type]) => type.name).filter((name) => /^_|\$|^$/.test(name))).to.eql([]);
  });

  it('has no shared file that starts a command or serves a thread when it is imported', () => {
    const chunks = readdirSync(join(DIST, 'chunks')).filter((name) => name.endsWith('.js'));
    const urls = chunks.map((name) => pathToFileURL(join(DIST, 'chunks', name)).href);
    const program = `for (const url of ${JSON.stringify(urls)}) await import(url); console.log('imported');`;
    expect(execFileSync(process.execPath, ['--input-type=module', '-e', program], { encoding: 'utf8' })).to.equal(
      'imported\n',
    );
  });

  it('saves the vocabulary that the schemas give, and reads them anew once they have changed', async () => {
    const copy = writeUnit(undefined);
    for (const name of ['dist', 'schemas', 'package.json'])
      cpSync(join(REPOSITORY, name), join(copy, name), { recursive: true });
    symlinkSync(join(REPOSITORY, 'node_modules'), join(copy, 'node_modules'), 'junction');
    const file = join(copy, 'schemas/util.xsd');
    writeFileSync(file, readFileSync(file, 'utf8').replace(/<xs:documentation>/, '$&Changed. '));

    const changed = await import(pathToFileURL(join(copy, 'dist/config/schema/schemas.js')).href);
    const [read, saved] = [(await changed.loadSchemas()).vocabulary, (await loadSchemas()).vocabulary];
    const util = 'http://www.springframework.org/schema/util';
    expect(read.namespaces.get(util)).to.equal(`Changed. ${saved.namespaces.get(util)}`);
    expect(plain(saved)).to.eql(plain(read));
  });
});

/** Without the circles, in which comparing would take long. */
function plain({ globals, all }) {
  const positions = (named) => [...named].map(([name, declaration]) => [name, all.indexOf(declaration)]);
  const elements = all.map((one) => ({ ...one, attributes: [...one.attributes], children: positions(one.children) }));
  return JSON.parse(JSON.stringify({ globals: positions(globals), elements }));
}
