import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { expect } from 'chai';
import { Diagnostics } from '#dist/common/diagnostic.js';
import { loadConfiguration } from '#dist/config/load-configuration.js';
import { beans } from '../support/beans.ts';

export { beans };

const scratch = mkdtempSync(join(tmpdir(), 'spaceunit config '));
process.once('exit', () => rmSync(scratch, { recursive: true, force: true }));

/** Writes files into a new folder. A lone text is the body of its pu.xml, and starts on line 2. */
export function folderWith(files) {
  const folder = mkdtempSync(join(scratch, 'unit-'));
  for (const [name, content] of Object.entries<any>(typeof files === 'string' ? { 'pu.xml': beans(files) } : files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export async function validateFile(file, options = {}) {
  const diagnostics = new Diagnostics();
  await loadConfiguration(file, { root: dirname(file), ...options }, diagnostics);
  return diagnostics.all;
}

/** What validation says of a unit, with file names from its folder. */
export async function problemsOf(files, options = {}) {
  const folder = folderWith(files);
  const local = (text) => text?.replaceAll(`${folder}/`, '');
  return (await validateFile(join(folder, 'pu.xml'), options)).map((problem) => ({
    ...problem,
    file: relative(folder, problem.file),
    message: local(problem.message),
  }));
}

export async function onlyProblemOf(files, options = {}) {
  const problems = await problemsOf(files, options);
  expect(problems, JSON.stringify(problems, null, 2)).to.have.length(1);
  return problems[0];
}

/** A list bean, by default the one that `valuesOf` reads. */
export function list(texts, id = 'values') {
  return `<util:list id="${id}">${texts.map((text) => `<value>${text}</value>`).join('')}</util:list>`;
}

/** Starts a unit, and gives its bean named "values". */
export async function valuesOf(files, options = {}) {
  const diagnostics = new Diagnostics();
  const root = folderWith(files);
  const { elements } = await loadConfiguration(join(root, 'pu.xml'), { root, ...options }, diagnostics);
  if (diagnostics.hasErrors) throw new Error(JSON.stringify(diagnostics.all));
  const byId = (id) => elements.find((e) => e.attributes.some((a) => a.name === 'id' && a.value === id));
  const read = (e) =>
    e.name === 'value'
      ? e.text
      : e.name === 'ref'
        ? read(byId(e.attributes[0].value))
        : e.name === 'map'
          ? new Map(e.children.map((c) => c.attributes.map((a) => a.value)))
          : e.children.map(read);
  return read(byId('values'));
}

export async function withEnvironment(variables, action) {
  Object.assign(process.env, variables);
  try {
    return await action();
  } finally {
    for (const name of Object.keys(variables)) delete process.env[name];
  }
}
