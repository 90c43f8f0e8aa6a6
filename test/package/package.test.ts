import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'chai';
import { globSync } from 'tinyglobby';
import { beansXml, writeUnit } from '../support/unit.ts';
import { APPLICATION, APPLICATION_BEANS, tsconfig } from './consumers.ts';
import { describeReadme } from './readme.ts';
import { copyOfCheckout, killShells, REPOSITORY, shell, usedCompilers } from './shell.ts';

const COMMAND = 'node_modules/.bin/spaceunit';
const TSC = join(REPOSITORY, 'node_modules/.bin/tsc');
const OTHER_DRIVERS = [
  'mongodb',
  'bson',
  'cassandra-driver',
  'ioredis',
  'bullmq',
  'pg',
  'mysql2',
  'hyparquet-writer',
  '@aws-sdk',
];

/** Installs the package in a new project, has it write a unit there, and runs that. */
async function installAndRun(source, files = {}) {
  const project = writeUnit(undefined, { 'package.json': '{"type":"module"}', ...files });
  await shell(project, `npm install "${source}"`);
  await shell(project, `${COMMAND} init unit`);
  expect(await shell(join(project, 'unit'), 'npm start')).to.include('archived 3 entries');
  expect(usedCompilers()).to.eql([]);
  return project;
}

const dependencyOf = (project) =>
  JSON.parse(readFileSync(join(project, 'unit/package.json'), 'utf8')).dependencies.spaceunit;

// The tests share one copy of the checkout, which the first command of the README installs and builds.
describe('the package', function () {
  this.timeout(600_000);
  let checkout;

  before(async () => (checkout = await copyOfCheckout()));
  afterEach(killShells);
  after(killShells);

  describeReadme(() => checkout);

  describe('from npm pack', () => {
    let project, tarball;

    before(async () => {
      const folder = writeUnit(undefined);
      if (!existsSync(join(checkout, 'node_modules'))) await shell(checkout, 'npm ci');
      await shell(checkout, `npm pack --ignore-scripts --pack-destination "${folder}"`);
      tarball = join(folder, readdirSync(folder)[0]);
      project = await installAndRun(tarball, { ...APPLICATION, 'pu.xml': beansXml(APPLICATION_BEANS) });
    });

    it('has the schemas and all that the build makes, and no more', () => {
      const filesIn = (cwd, patterns) => globSync(patterns, { cwd, ignore: ['node_modules/**'] }).sort();
      const shipped = filesIn(join(project, 'node_modules/spaceunit'), ['**']);
      expect(shipped).to.eql(filesIn(checkout, ['dist/**', 'schemas/**', 'package.json', 'README.md', 'LICENSE*']));
      for (const ending of ['.xsd', '.lua', '.html', '.css', 'grammar.js']) {
        expect(
          shipped.filter((name) => name.endsWith(ending)),
          ending,
        ).not.to.be.empty;
      }
    });

    it('makes new units depend on the tarball', () => expect(dependencyOf(project)).to.equal(`file:${tarball}`));

    it('can be a dependency by its folder, where there is nothing to build', async () => {
      const user = writeUnit(undefined, { 'package.json': '{}' });
      await shell(user, `npm install "${join(project, 'node_modules/spaceunit')}" && ${COMMAND} --version`);
    });

    it('works inside an application that tsc checks strictly and builds', async () => {
      const options = { types: [], rootDir: 'app', outDir: 'built' };
      writeFileSync(join(project, 'tsconfig.json'), tsconfig(options, ['app/main.ts']));
      expect(await shell(project, `"${TSC}" && node built/main.js`, { NO_COLOR: '1' })).to.equal('1 [ 2 ]\n');
    });

    it('loads no other driver for a unit that uses only SQLite', async () => {
      const coverage = writeUnit(undefined);
      const run = `${COMMAND} run unit --feed Event=unit/events.jsonl --exit-when-idle`;
      // Coverage lists every script that ran, on any thread and through any loader.
      await shell(project, run, { NODE_V8_COVERAGE: coverage });
      const scripts = readdirSync(coverage).flatMap(
        (name) => JSON.parse(readFileSync(join(coverage, name), 'utf8')).result,
      );
      const packages = new Set(scripts.map(({ url }) => /.*node_modules\/([^/]+)/.exec(url)?.[1]));
      expect(packages).to.include('@photostructure');
      expect(OTHER_DRIVERS.filter((name) => packages.has(name))).to.eql([]);
    });
  });

  it('installs from a git URL, runs, and makes new units depend on that URL', async () => {
    const url = `git+${pathToFileURL(checkout).href}`;
    expect(dependencyOf(await installAndRun(url))).to.include(`${url}#`);
  });
});
