import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'chai';
import { temporaryFolder } from '../support/spaces.ts';

const inProject = (path) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

const FEATURES = ['archive', 'persistency', 'rollover', 'tasks'];
const DRIVERS = ['@photostructure/sqlite', 'pg', 'mysql2/promise', 'kysely', 'mongodb', 'cassandra-driver', 'bullmq'];

const FORBIDDEN = [
  ...FEATURES.flatMap((one) => FEATURES.filter((other) => other !== one).map((other) => [one, `../${other}/a.js`])),
  ...[...FEATURES, 'space'].flatMap((layer) => DRIVERS.map((driver) => [layer, driver])),
  ...FEATURES.map((feature) => [feature, '../connectors/sql/kysely.js']),
  ...[...FEATURES, 'space', 'events'].map((layer) => ['connectors/mongo', `../../${layer}/a.js`]),
  ...['query', 'common'].map((layer) => [layer, '../connectors/tables.js']),
];
const ALLOWED = [
  ['archive', '../connectors/archive.js'],
  ['rollover', '../space/a.js'],
  ['connectors/mongo', 'mongodb'],
  ['connectors/mongo', '../../query/ids.js'],
];

describe('The linter', () => {
  it('fails each import that crosses the layers, whether it is static or dynamic, and no other', () => {
    const root = temporaryFolder();
    copyFileSync(inProject('.oxlintrc.json'), join(root, '.oxlintrc.json'));
    const cases = new Map();
    for (const [folder, target] of [...FORBIDDEN, ...ALLOWED]) {
      for (const code of [`export { a } from '${target}';`, `export const a = await import('${target}');`]) {
        const file = `src/${folder}/case-${cases.size}.ts`;
        cases.set(file, `${folder} imports ${target}`);
        mkdirSync(dirname(join(root, file)), { recursive: true });
        writeFileSync(join(root, file), code);
      }
    }
    const oxlint = [inProject('node_modules/oxlint/bin/oxlint'), '--format', 'json', 'src'];
    const { status, stdout } = spawnSync(process.execPath, oxlint, { cwd: root, encoding: 'utf8' });
    const failed = JSON.parse(stdout).diagnostics.filter(({ code }) => code.includes('no-restricted-imports'));
    const expected = [...FORBIDDEN, ...FORBIDDEN].map(([folder, target]) => `${folder} imports ${target}`);
    expect(failed.map(({ filename }) => cases.get(filename))).to.have.members(expected);
    expect(status).to.equal(1);
  });
});
