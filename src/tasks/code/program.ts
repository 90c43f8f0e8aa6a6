// A deployed module's top level runs on every thread, so the modules that make up the program itself are refused.
import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { type Node, type ParseResult, Visitor } from 'oxc-parser';
import { DeploymentError, MOVE_THE_JOB } from '../errors.js';

const TEST_FUNCTIONS = ['describe', 'suite', 'it', 'test'];

/** Says why a module is part of the program, if it is. */
export function signOfProgram(file: string, { program, module }: ParseResult): string | undefined {
  if (file === entryFile()) return "is the program's entry module";
  const imports = module.staticImports.flatMap(({ entries }) => entries);
  /** The last name of `a` or `a.b`, as it was before an import renamed it. */
  const nameOf = (node: Node): string | undefined => {
    if (node.type === 'MemberExpression') return node.computed ? undefined : node.property.name;
    if (node.type !== 'Identifier') return undefined;
    return imports.find(({ localName }) => localName.value === node.name)?.importName.name ?? node.name;
  };
  let sign: string | undefined;
  new Visitor({
    NewExpression({ callee }) {
      if (nameOf(callee) === 'TaskGrid') sign ??= 'creates a TaskGrid';
    },
    MemberExpression(node) {
      if (nameOf(node) === 'start' && nameOf(node.object) === 'ProcessingUnit') sign ??= 'starts a unit';
    },
    CallExpression({ callee, arguments: [title, ...rest] }) {
      const isTitledFunction = title?.type.endsWith('Literal') && rest.some(({ type }) => type.includes('Function'));
      const name = nameOf(callee.type === 'MemberExpression' ? callee.object : callee);
      if (isTitledFunction && TEST_FUNCTIONS.includes(name ?? '')) sign ??= 'declares tests';
    },
  }).visit(program);
  return sign;
}

/** `importer` is the deployed module that imports it, unless a job's own class is in it. */
export function programRefused(module: string, sign: string, importer: string | undefined): DeploymentError {
  const subject = importer === undefined ? module : `${module}, which ${importer} imports,`;
  return new DeploymentError(
    `${subject} cannot be deployed, as it ${sign}. A module is deployed whole, and its top level could run the ` +
      `program again on every thread. ${MOVE_THE_JOB}`,
  );
}

function entryFile(): string | undefined {
  try {
    return realpathSync(createRequire(import.meta.url).resolve(process.argv[1] ?? ''));
  } catch {
    return undefined;
  }
}
