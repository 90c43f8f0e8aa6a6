// The modules that are refused, as they would run the program again on a thread, or miss their files there.
import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { type Node, type ParseResult, type Program, Visitor } from 'oxc-parser';
import { DeploymentError, MOVE_THE_JOB } from '../errors.js';

const TEST_FUNCTIONS = ['describe', 'suite', 'it', 'test'];
const TEST_RUNNERS: unknown[] = ['node:test', 'mocha', 'vitest', '@jest/globals'];
const LOOKUP_NAMES = ['__dirname', '__filename', 'createRequire'];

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
  const [called, declared] = [new Set<string>(), new Set<string>()];
  const declarations: Node[] = [];
  const declareFunction = ({ id, params }: { id: Node | null; params: Node[] }): void =>
    void declarations.push(...params, ...(id ? [id] : []));
  let sign: string | undefined;
  let namesRunner = false;
  new Visitor({
    ImportDeclaration: (node) => void declarations.push(node),
    VariableDeclarator: ({ id }) => void declarations.push(id),
    FunctionDeclaration: declareFunction,
    FunctionExpression: declareFunction,
    ArrowFunctionExpression: declareFunction,
    Identifier({ name, start }) {
      if (TEST_FUNCTIONS.includes(name) && declarations.some((one) => one.start <= start && start < one.end))
        declared.add(name);
    },
    Literal: ({ value }) => void (namesRunner ||= TEST_RUNNERS.includes(value)),
    NewExpression({ callee }) {
      if (nameOf(callee) === 'TaskGrid') sign ??= 'creates a TaskGrid';
    },
    MemberExpression(node) {
      if (nameOf(node) === 'start' && nameOf(node.object) === 'ProcessingUnit') sign ??= 'starts a unit';
    },
    CallExpression({ callee, arguments: [title, ...rest] }) {
      const isTitledFunction = title?.type.endsWith('Literal') && rest.some(({ type }) => type.includes('Function'));
      const name = nameOf(callee.type === 'MemberExpression' ? callee.object : callee);
      if (isTitledFunction && TEST_FUNCTIONS.includes(name ?? '')) called.add(name!);
    },
  }).visit(program);
  return sign ?? ([...called].some((name) => namesRunner || !declared.has(name)) ? 'declares tests' : undefined);
}

/** Says by what means a module finds files as it runs, if it does. */
export function signOfLookup(program: Program): string | undefined {
  const is = (node: Node, name: string): boolean => node.type === 'Identifier' && node.name === name;
  const isFixed = (node: Node | undefined): boolean =>
    node?.type === 'Literal' || (node?.type === 'TemplateLiteral' && node.expressions.length === 0);
  let sign: string | undefined;
  new Visitor({
    MetaProperty({ meta }) {
      if (is(meta, 'import')) sign ??= 'import.meta';
    },
    Identifier({ name }) {
      if (LOOKUP_NAMES.includes(name)) sign ??= name;
    },
    MemberExpression({ object, property }) {
      if (is(object, 'require') && is(property, 'resolve')) sign ??= 'require.resolve';
    },
    ImportExpression({ source }) {
      if (!isFixed(source)) sign ??= 'import() with a computed name';
    },
    CallExpression({ callee, arguments: [source] }) {
      if (is(callee, 'require') && !isFixed(source)) sign ??= 'require() with a computed name';
    },
  }).visit(program);
  return sign;
}

export function lookupRefused(module: string, sign: string): DeploymentError {
  return new DeploymentError(
    `${module} cannot be deployed, as it uses ${sign}, and the files beside it do not travel. Import what a job needs ` +
      `by a fixed name, or pass it in the job's fields. If no job needs that code: ${MOVE_THE_JOB}`,
  );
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
