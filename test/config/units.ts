import { join, relative, sep } from 'node:path';
import { expect } from 'chai';
import { ProcessingUnit, validate } from 'spaceunit';
import { beansXml, recordingLogger, writeUnit } from '../support/unit.ts';

/** Writes files, given by path, into a new folder. A lone text is the body of its pu.xml, and starts on line 2. */
export function folderWith(files) {
  return writeUnit(undefined, typeof files === 'string' ? { 'pu.xml': beansXml(files) } : files);
}

/** What validation says of a unit, with file names from its folder. */
export async function problemsOf(files, options = {}) {
  const folder = folderWith(files);
  return (await validate(join(folder, 'pu.xml'), options)).map((problem) => ({
    ...problem,
    file: relative(folder, problem.file),
    message: problem.message.replaceAll(folder + sep, ''),
  }));
}

export async function onlyProblemOf(files, options = {}) {
  const problems = await problemsOf(files, options);
  expect(problems, JSON.stringify(problems, null, 2)).to.have.length(1);
  return problems[0];
}

/** The list bean that `valuesOf` reads. */
export function list(texts) {
  return `<util:list id="values">${texts.map((text) => `<value>${text}</value>`).join('')}</util:list>`;
}

/** Starts a unit, and gives its bean named "values". */
export async function valuesOf(files, options = {}) {
  const unit = await ProcessingUnit.start(folderWith(files), { logger: recordingLogger(), ...options });
  const values = unit.getBean('values');
  await unit.stop();
  return values;
}

export async function withEnvironment(variables, action) {
  Object.assign(process.env, variables);
  try {
    return await action();
  } finally {
    for (const name of Object.keys(variables)) delete process.env[name];
  }
}
