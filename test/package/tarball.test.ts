import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect } from 'chai';
import { globSync } from 'tinyglobby';
import { beansXml, writeUnit } from '../support/unit.ts';
import { APPLICATION, APPLICATION_BEANS, tsconfig } from './consumers.ts';
import { COMMAND, dependencyOf, installAndRun, installTools, pack } from './install.ts';
import { commitAll, killShells, REPOSITORY, shell, startShell } from './shell.ts';
import { describeToolchains } from './toolchains/toolchains.ts';

const TSC = join(REPOSITORY, 'node_modules/.bin/tsc');
const OPTIONAL = ['ioredis', 'bullmq', 'esbuild', 'piscina', 'pg', 'mysql2', 'hyparquet-writer', '@aws-sdk'];

describe('the tarball', function () {
  this.timeout(600_000);
  let project, tarball, tools;

  before(async () => {
    [tarball, tools] = await Promise.all([pack(), installTools()]);
    const files = { ...APPLICATION, 'pu.xml': beansXml(APPLICATION_BEANS) };
    project = await installAndRun(`npm install --ignore-scripts "${tarball}"`, files);
  });
  afterEach(killShells);
  after(killShells);

  it('has the build, the schemas, the manual, the examples and the changelog, and no more', async () => {
    const shipped = globSync('**', {
      cwd: join(project, 'node_modules/spaceunit'),
      ignore: 'node_modules/**',
      dot: true,
    });
    const wanted = ['{dist,schemas,docs,config-examples}/**', 'package.json', '{README,CHANGELOG}.md', 'LICENSE*'];
    expect(shipped.sort()).to.eql(globSync(wanted, { cwd: REPOSITORY, ignore: '**/*.db*' }).sort());
    for (const ending of ['.xsd', '.lua', '.html', '.css', 'grammar.js']) {
      expect(
        shipped.filter((name) => name.endsWith(ending)),
        ending,
      ).not.to.be.empty;
    }
  });

  it('has examples that run from a copy', async () => {
    const run = `${COMMAND} run tweets --feed Tweet=tweets/tweets.jsonl --exit-when-idle`;
    const output = await shell(project, `cp -r node_modules/spaceunit/config-examples/tweets . && ${run}`);
    expect(output).to.include('archived 9 entries');
  });

  it('passes publint', () => shell(project, `"${tools}/.bin/publint" run "${tarball}" --strict`));

  // CommonJS gets the ES modules through require(), which this profile allows.
  it('passes attw', () => shell(project, `"${tools}/.bin/attw" "${tarball}" --profile esm-only`));

  it('makes new units depend on the tarball', () => expect(dependencyOf(project)).to.equal(`file:${tarball}`));

  it('installs with pnpm, with scripts off, and runs', () =>
    installAndRun(`"${tools}/.bin/pnpm" add --ignore-scripts "${tarball}"`));

  describe('unpacked into a git repository', () => {
    let url;
    before(async () => {
      const folder = writeUnit(undefined);
      await shell(folder, `tar xzf "${tarball}" --strip-components 1`);
      await commitAll(folder);
      url = `git+${pathToFileURL(folder).href}`;
    });

    it('installs with npm, with scripts off, and runs', () => installAndRun(`npm install --ignore-scripts "${url}"`));

    it('installs with pnpm, with scripts off, and runs', () =>
      installAndRun(`"${tools}/.bin/pnpm" add --ignore-scripts "${url}"`));
  });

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
    expect(['mongodb', 'bson', 'cassandra-driver'].filter((name) => packages.has(name))).to.eql([]);
  });

  describe('leaves out', () => {
    const server = createServer((socket) => socket.destroy());
    let grid;
    before(async () => {
      await once(server.listen(0, '127.0.0.1'), 'listening');
      grid = `valkey://127.0.0.1:${server.address().port}`;
    });
    after(() => once(server.close(), 'close'));

    const failureOf = async (command) => {
      const { status, output } = await startShell(project, command, { SPACEUNIT_GRID_SECRET: 'x'.repeat(20) }).ended;
      expect(status, output).not.to.equal(0);
      return output;
    };

    it('the optional packages', () => {
      expect(readdirSync(join(project, 'node_modules')).filter((name) => OPTIONAL.includes(name))).to.eql([]);
    });

    it('what a grid needs, and says how to install it', async () => {
      expect(await failureOf(`${COMMAND} run unit --grid ${grid}`)).to.include('Run: npm install ioredis@5');
    });

    it('what tasks need, and says how to install it', async () => {
      const program = `import { TaskGrid } from 'spaceunit'; new TaskGrid();`;
      expect(await failureOf(`node --input-type=module -e "${program}"`)).to.include(
        'Run: npm install esbuild piscina@5',
      );
      expect(await failureOf(`${COMMAND} node --grid ${grid}`)).to.include(
        'Run: npm install ioredis@5 bullmq@5 piscina@5',
      );
    });
  });

  describeToolchains(() => ({ project, tools }));
});
