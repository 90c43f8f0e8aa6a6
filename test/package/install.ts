import { createHash } from 'node:crypto';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { cached } from '../support/servers/install.ts';
import { writeUnit } from '../support/unit.ts';
import { REPOSITORY, shell, usedCompilers } from './shell.ts';

export const COMMAND = 'node_modules/.bin/spaceunit';

/** The node_modules with the toolchains, which are installed once, beside the servers. */
export async function installTools() {
  const manifest = readFileSync(join(import.meta.dirname, 'toolchains/tools.json'));
  const name = `toolchains-${createHash('sha256').update(manifest).digest('hex').slice(0, 12)}`;
  const folder = await cached(name, (empty) => {
    writeFileSync(join(empty, 'package.json'), manifest);
    return shell(empty, 'npm install --ignore-scripts');
  });
  return join(folder, 'node_modules');
}

/** Packs the last build. It does so in a copy without `src`, as some versions of npm would build again. */
export async function pack() {
  const [copy, destination] = [writeUnit(undefined), writeUnit(undefined)];
  for (const name of readdirSync(REPOSITORY).filter((one) => !['.git', 'node_modules', 'src'].includes(one))) {
    cpSync(join(REPOSITORY, name), join(copy, name), { recursive: true });
  }
  // What a run of an example leaves behind.
  writeFileSync(join(copy, 'config-examples/tweets/left-behind.db'), '');
  await shell(copy, `npm pack --silent --pack-destination "${destination}"`);
  return join(destination, readdirSync(destination)[0]);
}

/** Installs the package in a new project with that command, has it write a unit there, and runs that. */
export async function installAndRun(install, files = {}) {
  const project = writeUnit(undefined, { 'package.json': '{"type":"module"}', ...files });
  await shell(project, install);
  await shell(project, `${COMMAND} init unit`);
  expect(await shell(join(project, 'unit'), 'npm start')).to.include('archived 3 entries');
  expect(usedCompilers()).to.eql([]);
  return project;
}

/** Where the unit that `installAndRun` has written says that spaceunit comes from. */
export const dependencyOf = (project) =>
  JSON.parse(readFileSync(join(project, 'unit/package.json'), 'utf8')).dependencies.spaceunit;
