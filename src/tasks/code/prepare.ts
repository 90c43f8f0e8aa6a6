import { type EcmaScriptModule, type Node, parseSync, type Program, Visitor } from 'oxc-parser';
import * as decorators from '../decorators.js';
import { DeploymentError } from '../errors.js';
import { HOST } from '../threads/host.js';
import { signOfLookup, signOfProgram } from './program.js';

/** One of the user's modules, as it goes into a bundle. */
export interface Prepared {
  readonly text: string;
  /** The classes that a node will find in it. */
  readonly classes: ReadonlySet<string>;
  /** Set if the module is part of the program, and so cannot be deployed: the reason, as in "declares tests". */
  readonly program: string | undefined;
  /** Set if it finds files as it runs, which no bundler can follow: the means, as in "import.meta". */
  readonly lookup: string | undefined;
  /** Whether all it takes from spaceunit is decorators of tasks, which spares a thread from loading the rest. */
  readonly usesOnlyDecorators: boolean;
}

/** Appends a line by which a compiled module registers its classes, exported or not. Jobs consist of the `needed` ones. */
export function prepare(file: string, module: string, text: string, needed: readonly string[]): Prepared {
  const parsed = parseSync(`${file}.js`, text, { preserveParens: false, sourceType: 'unambiguous' });
  const all = classesIn(parsed.program);
  const variables = parsed.program.body.flatMap((statement) => classVariables(statement, all));
  const topLevel = [...variables, ...parsed.program.body.flatMap(exportedClassName)];
  const classes = new Set(topLevel.filter((name) => all.filter((one) => one.name === name).length <= 1));
  const missing = needed.find((name) => !classes.has(name));
  if (missing !== undefined) throw unreachable(missing, module, topLevel.includes(missing));
  const registration = `\n;${HOST}.register(${JSON.stringify(module)}, [${variables.join()}]);`;
  return {
    text: variables.length === 0 ? text : text + registration,
    classes,
    program: signOfProgram(file, parsed),
    lookup: signOfLookup(parsed.program),
    usesOnlyDecorators: usesOnlyDecorators(parsed.module),
  };
}

function unreachable(name: string, module: string, isAmbiguous: boolean): DeploymentError {
  const subject = name ? `The class ${name}` : 'A class without a name';
  return new DeploymentError(
    isAmbiguous
      ? `${subject} cannot be deployed, as ${module} has several classes of that name. Rename one.`
      : `${subject} cannot be deployed, as it is not declared at the top level of ${module}. A class inside a ` +
          'function is a closure: move it to the top level of a module of its own, and pass what it needs in its fields.',
  );
}

interface Found {
  readonly name: string | undefined;
  readonly start: number;
}

/** Every class, at any depth. */
function classesIn(program: Program): Found[] {
  const found: Found[] = [];
  new Visitor({
    ClassDeclaration: ({ id, start }) => void found.push({ name: id?.name, start }),
    ClassExpression: ({ id, start }) => void found.push({ name: id?.name, start }),
    VariableDeclarator({ id, init, start }) {
      if (id.type === 'Identifier' && init?.type === 'ClassExpression' && !init.id)
        found.push({ name: id.name, start });
    },
  }).visit(program);
  return found;
}

/** The variables in which a top-level statement declares classes. */
function classVariables(statement: Node, all: readonly Found[]): string[] {
  const node = ('declaration' in statement && statement.declaration) || statement;
  if (node.type === 'ClassDeclaration') return node.id ? [node.id.name] : [];
  if (node.type !== 'VariableDeclaration') return [];
  // Compilers turn a decorated class into a variable, some of them by way of a function that is called at once.
  const isClass = (value: Node | null): boolean =>
    value?.type === 'ClassExpression' ||
    (value?.type === 'AssignmentExpression' && isClass(value.right)) ||
    (value?.type === 'SequenceExpression' && value.expressions.some(isClass)) ||
    (value?.type === 'CallExpression' &&
      value.callee.type.includes('Function') &&
      all.some(({ start }) => value.start < start && start < value.end));
  return node.declarations.flatMap(({ id, init }) => (id.type === 'Identifier' && isClass(init) ? id.name : []));
}

/** `export default class {}` and `module.exports = class Job {}` have no variable, and are found among the exports. */
function exportedClassName(node: Node): string[] {
  if (node.type === 'ExportDefaultDeclaration') {
    return node.declaration.type === 'ClassDeclaration' && !node.declaration.id ? ['default'] : [];
  }
  const assignment = node.type === 'ExpressionStatement' ? node.expression : undefined;
  if (assignment?.type !== 'AssignmentExpression' || assignment.right.type !== 'ClassExpression') return [];
  return assignment.right.id ? [assignment.right.id.name] : [];
}

function usesOnlyDecorators(module: EcmaScriptModule): boolean {
  const { hasModuleSyntax, staticImports, staticExports, dynamicImports } = module;
  const imported = staticImports.flatMap(({ moduleRequest, entries }) =>
    moduleRequest.value === 'spaceunit' ? entries : [],
  );
  return (
    hasModuleSyntax &&
    dynamicImports.length === 0 &&
    imported.every(({ importName }) => (importName.name ?? '') in decorators) &&
    staticExports.every(({ entries }) => entries.every(({ moduleRequest }) => moduleRequest?.value !== 'spaceunit'))
  );
}
