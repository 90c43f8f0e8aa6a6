import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { type EcmaScriptModule, parseSync } from 'oxc-parser';
import { DeploymentError } from '../errors.js';
import { HOST } from '../threads/host.js';
import * as decorators from '../decorators.js';
import { type Omission, omissions } from './left-out.js';
import { isClassStatement, isProgram, slice } from './slice.js';
import { declarationIn, isClass, lastName, type Statement, statementsOf } from './statements.js';

/** One of the user's modules, made fit for a node. */
export interface Prepared {
  readonly text: string;
  /** The classes that a node will find in it. */
  readonly classes: ReadonlySet<string>;
  readonly isProgram: boolean;
  /** Whether the caller can import it without running a program or waiting for itself. */
  readonly isImportable: boolean;
  /** Whether all it takes from spaceunit is decorators of tasks, which spares a thread from loading the rest. */
  readonly isFrugal: boolean;
  readonly warnings: readonly string[];
}

/** Has a compiled module report its classes as it loads, exported or not. `needed` are those that jobs consist of. */
export function prepare(file: string, module: string, text: string, needed: readonly string[]): Prepared {
  const parsed = parseSync(`${file}.js`, text, { preserveParens: false, sourceType: 'unambiguous' });
  const statements = statementsOf(parsed.program);
  const declarations = needed.map((name) => declarationOf(name, statements, module));
  const program = file === mainFile() || isProgram(statements);
  const kept = program ? sliceFor(declarations, statements, module) : new Set(statements);

  const names = [...kept].filter(isClassStatement).flatMap(({ declares }) => declares);
  const dropped = statements.filter((statement) => !kept.has(statement));
  // Blanks keep every position, and so the source map, right.
  const sliced = dropped.reduce(
    (rest, { node: { start, end } }) =>
      `${rest.slice(0, start)};${rest.slice(start + 1, end).replace(/[^\r\n]/g, ' ')}${rest.slice(end)}`,
    text,
  );
  return {
    text: names.length === 0 ? sliced : `${sliced}\n;${HOST}.register(${JSON.stringify(module)}, [${names.join()}]);`,
    classes: new Set([...needed, ...names.filter((name) => namesakes(name, statements) <= 1)]),
    isProgram: program,
    isImportable: !program && !statements.some(({ eager }) => eager.some(({ type }) => type === 'AwaitExpression')),
    isFrugal: parsed.module.hasModuleSyntax && isFrugal(parsed.module, dropped),
    warnings: omissions(statements, kept).map((omission) => describe(omission, module, text)),
  };
}

function describe({ statement: { node }, variable }: Omission, module: string, text: string): string {
  const [firstLine] = text.slice(node.start, node.end).split(/\r?\n/);
  return (
    `A job in ${module} uses "${variable}", but "${firstLine}", which may set it up, does not run where jobs do. ` +
    'Move the set-up to a @UserResource, or pass the job what it needs in its fields.'
  );
}

function declarationOf(name: string, statements: readonly Statement[], module: string): Statement {
  const found = statements.find(
    (statement) => (isClassStatement(statement) && statement.declares.includes(name)) || exportsClass(statement, name),
  );
  if (found && namesakes(name, statements) <= 1) return found;
  const subject = name ? `The class ${name}` : 'A class without a name';
  throw new DeploymentError(
    found
      ? `${subject} cannot be deployed, as ${module} has several classes of that name. Rename one.`
      : `${subject} cannot be deployed, as it is not declared at the top level of ${module}. A class inside a ` +
          'function is a closure, which cannot travel: move it out, and pass what it needs in its fields.',
  );
}

/** `export default class {}` and `module.exports = class Job {}` have no variable. */
function exportsClass({ node, declares }: Statement, name: string): boolean {
  if (node.type === 'ExportDefaultDeclaration') {
    return name === 'default' && declares.length === 0 && isClass(declarationIn(node));
  }
  const assignment = node.type === 'ExpressionStatement' ? node.expression : undefined;
  if (assignment?.type !== 'AssignmentExpression' || assignment.right.type !== 'ClassExpression') return false;
  return assignment.right.id?.name === name;
}

function namesakes(name: string, statements: readonly Statement[]): number {
  return statements.flatMap(({ all }) => all).filter((node) => isClass(node) && 'id' in node && node.id?.name === name)
    .length;
}

/** Takes every class of job that can go along, so that the tasks of one program share a deployment. */
function sliceFor(needed: readonly Statement[], statements: readonly Statement[], module: string): Set<Statement> {
  const isJob = ({ all }: Statement): boolean =>
    all.some((node) => node.type === 'MethodDefinition' && lastName(node.key) === 'execute');
  const jobs = statements.filter(
    (statement) =>
      isClassStatement(statement) && isJob(statement) && typeof slice(statements, [statement]) !== 'string',
  );
  const directives = statements.filter(({ node }) => 'directive' in node && node.directive);
  const kept = slice(statements, [...needed, ...jobs, ...directives]);
  if (typeof kept !== 'string') return kept;
  throw new DeploymentError(
    `A job in ${module} uses "${kept}", which would start the program again on a node. ` +
      'Pass the job what it needs in its fields, or move it to a module of its own.',
  );
}

function isFrugal(
  { staticImports, staticExports, dynamicImports }: EcmaScriptModule,
  dropped: readonly Statement[],
): boolean {
  const imported = staticImports
    .filter(
      ({ moduleRequest, start }) =>
        moduleRequest.value === 'spaceunit' && !dropped.some(({ node }) => node.start === start),
    )
    .flatMap(({ entries }) => entries);
  return (
    dynamicImports.length === 0 &&
    imported.every(({ importName }) => (importName.name ?? '') in decorators) &&
    staticExports.every(({ entries }) => entries.every(({ moduleRequest }) => moduleRequest?.value !== 'spaceunit'))
  );
}

function mainFile(): string | undefined {
  try {
    return realpathSync(createRequire(import.meta.url).resolve(process.argv[1] ?? ''));
  } catch {
    return undefined;
  }
}
