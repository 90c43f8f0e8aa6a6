import { existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect } from 'chai';
import { writeUnit } from '../../support/unit.ts';
import { REPOSITORY, shell, startShell } from '../shell.ts';
import { application, JEST_CONFIG, NEST, testFile } from './application.ts';

const DECORATORS = { legacy: { experimentalDecorators: true, emitDecoratorMetadata: true }, standard: {} };
const ALIASED = { files: application('@app'), options: { paths: { '@app/*': ['./src/*'] } } };

/** The project's own TypeScript 7. Among the tools, `tsc` is TypeScript 5. */
const TSC = `"${join(REPOSITORY, 'node_modules/.bin/tsc')}"`;
const BUNDLE =
  'esbuild src/main.ts --bundle --platform=node --target=node20 --external:spaceunit --keep-names --log-level=error';

const TOOLCHAINS = {
  vitest: { files: testFile('vitest'), run: 'vitest run --testTimeout 0' },
  jest: {
    type: 'commonjs',
    files: { ...testFile('@jest/globals'), ...JEST_CONFIG },
    options: { isolatedModules: true, esModuleInterop: true },
    run: 'NODE_OPTIONS="--experimental-vm-modules --no-warnings" jest --testTimeout 600000 --cacheDirectory .cache',
  },
  'node --test, with an alias': {
    ...ALIASED,
    files: { ...ALIASED.files, ...testFile('node:test') },
    run: 'node --import spaceunit/register --test src/job.test.ts',
  },
  'tsx in an ES project, with an alias': { ...ALIASED, run: 'tsx src/main.ts' },
  'tsx in a CommonJS project': { type: 'commonjs', run: 'tsx src/main.ts' },
  'tsc to ES modules': { options: { rootDir: 'src' }, run: `${TSC} && node dist/main.js` },
  'tsc to CommonJS': { type: 'commonjs', options: { rootDir: '.' }, run: `${TSC} && node dist/src/main.js` },
  'an esbuild bundle, away from its sources': {
    run: `${BUNDLE} --minify --format=esm --outfile=app.mjs && rm -r src && GIVEN=1 node app.mjs`,
  },
};

/** Runs the main job under each toolchain. `installed` gives the tools, and a project that has the tarball installed. */
export function describeToolchains(installed) {
  async function projectOf({ type = 'module', files = {}, options = {} }, decorators) {
    const { project: original, tools } = installed();
    const compilerOptions = { strict: true, skipLibCheck: true, module: 'nodenext', target: 'es2022', types: ['node'] };
    const tsconfig = { compilerOptions: { ...compilerOptions, outDir: 'dist', ...decorators, ...options } };
    const all = {
      'package.json': JSON.stringify({ type }),
      'tsconfig.json': JSON.stringify({ ...tsconfig, include: ['src'] }),
      ...application(),
      ...files,
    };
    const outer = writeUnit(
      undefined,
      Object.fromEntries(Object.entries(all).map(([name, text]) => [`app/${name}`, text])),
    );
    // The tools are found one folder up, and each project has the installation as files of its own.
    symlinkSync(tools, join(outer, 'node_modules'));
    await shell(outer, `cp -al "${original}/node_modules" app/`);
    return join(outer, 'app');
  }

  const withTools = (command) => `PATH="${installed().tools}/.bin:$PATH"; ${command}`;

  async function expectArchived(project, command) {
    expect(await shell(project, withTools(command))).not.to.match(/warn/i);
    const database = new DatabaseSync(join(project, 'tweets.db'));
    const rows = database.prepare('SELECT id FROM Tweet ORDER BY id').all();
    database.close();
    expect(rows.map(({ id }) => id)).to.eql([2, 3]);
    expect(existsSync(join(project, '.spaceunit'))).to.equal(true);
  }

  describe('shares its classes with the application', () => {
    for (const [name, toolchain] of Object.entries(TOOLCHAINS)) {
      for (const [style, decorators] of Object.entries(DECORATORS)) {
        it(`under ${name}, with ${style} decorators`, async () => {
          await expectArchived(await projectOf(toolchain, decorators), toolchain.run);
        });
      }
    }

    // Nest's own decorators are legacy ones. Its projects leave rootDir out, and many resolve modules the old way.
    it('under NestJS', async () => {
      const project = await projectOf(
        { type: 'commonjs', files: NEST, options: { module: 'commonjs' } },
        DECORATORS.legacy,
      );
      await expectArchived(project, 'tsc --esModuleInterop && node dist/main.js');
    });

    it('and names the option where a bundle has copies of its own', async () => {
      const project = await projectOf({}, DECORATORS.standard);
      const failed = await startShell(project, withTools(`${BUNDLE} --outfile=app.cjs && node app.cjs`)).ended;
      expect(failed.status).to.equal(1);
      expect(failed.output).to.match(/Two classes are named Tweet\. .*two copies.*start\(path, { classes }\)/);
      await expectArchived(project, 'GIVEN=1 node app.cjs');
    });
  });
}
