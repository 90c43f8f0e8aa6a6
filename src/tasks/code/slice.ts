// A module that is a program cannot be loaded on a node, where it would start again. Its classes are cut out of it.
import { isBuiltin } from 'node:module';
import type { Node } from 'oxc-parser';
import { callForEffect, declarationIn, lastName, rootOf, type Statement } from './statements.js';

const TEST_FUNCTIONS = ['describe', 'suite', 'it', 'test'];

export function isProgram(statements: readonly Statement[]): boolean {
  const starters = startersAmong(statements);
  const starting = new Set([...starters].flatMap(({ declares }) => declares));
  const classes = classNames(statements);
  const runs = (node: Node): boolean =>
    startsProgram(node) ||
    runsTask(node, classes) ||
    (node.type === 'CallExpression' && starting.has(rootOf(node.callee) ?? ''));
  return statements.some(({ node, eager }) => isTest(node) || eager.some(runs));
}

/**
 * The statements that some classes need: their declarations, those of all that they mention, and those that set any
 * of these up. If one of them would start the program, gives the name that it declares instead.
 */
export function slice(statements: readonly Statement[], roots: readonly Statement[]): Set<Statement> | string {
  const starters = startersAmong(statements);
  const kept = new Set(roots);
  for (const statement of kept) {
    const { declares, mentions } = statement;
    const source = sourceOf(statement);
    // A call such as fs.rmSync() is the program's own work, and sets nothing up.
    const preparations =
      source && isBuiltin(source) ? [] : statements.filter((other) => isBare(other) && setsUp(other.eager, declares));
    const isProgramMade =
      statement.all.some(startsProgram) || (!source && preparations.some((one) => starters.has(one)));
    if (isProgramMade) return declares[0] ?? 'its default export';
    const declarations = statements.filter((other) => other.declares.some((name) => mentions.has(name)));
    const culprit = declarations.find((other) => starters.has(other) && !isClassStatement(other));
    if (culprit && culprit !== statement) return culprit.declares.find((name) => mentions.has(name))!;
    for (const other of [...declarations, ...preparations.filter((one) => !starters.has(one))]) kept.add(other);
  }
  return kept;
}

export function isClassStatement({ node, all }: Statement): boolean {
  const declaration = declarationIn(node);
  if (declaration.type === 'ClassDeclaration') return true;
  // Compilers turn a decorated class into a variable, some of them by way of a function that is called at once.
  const holdsClass = (init: Node | null): boolean =>
    init?.type === 'ClassExpression' ||
    (init?.type === 'AssignmentExpression' && holdsClass(init.right)) ||
    (init?.type === 'SequenceExpression' && init.expressions.some(holdsClass)) ||
    (init?.type === 'CallExpression' &&
      init.callee.type.includes('Function') &&
      all.some(({ type }) => type === 'ClassExpression'));
  return declaration.type === 'VariableDeclaration' && declaration.declarations.some(({ init }) => holdsClass(init));
}

/** The statements that start a unit or a task grid or run a task, or that mention one which does. */
function startersAmong(statements: readonly Statement[]): Set<Statement> {
  const classes = classNames(statements);
  const starters = new Set(
    statements.filter(({ all, eager }) => all.some(startsProgram) || eager.some((node) => runsTask(node, classes))),
  );
  for (const { declares } of starters) {
    for (const other of statements) if (declares.some((name) => other.mentions.has(name))) starters.add(other);
  }
  return starters;
}

function startsProgram(node: Node): boolean {
  if (node.type === 'NewExpression') return lastName(node.callee) === 'TaskGrid';
  return node.type === 'MemberExpression' && lastName(node) === 'start' && lastName(node.object) === 'ProcessingUnit';
}

function runsTask(node: Node, classes: readonly string[]): boolean {
  if (node.type !== 'CallExpression' || lastName(node.callee) !== 'execute') return false;
  return classes.includes(lastName(node.arguments[0]) ?? '');
}

function classNames(statements: readonly Statement[]): string[] {
  return statements.filter(isClassStatement).flatMap(({ declares }) => declares);
}

/** The module that a statement imports or requires. */
export function sourceOf({ node, eager }: Statement): string | undefined {
  if (node.type === 'ImportDeclaration') return node.source.value;
  const call = eager.find((one) => one.type === 'CallExpression' && lastName(one.callee) === 'require');
  const specifier = call?.type === 'CallExpression' ? call.arguments[0] : undefined;
  return specifier?.type === 'Literal' ? String(specifier.value) : undefined;
}

function isTest(node: Node): boolean {
  const call = node.type === 'ExpressionStatement' ? node.expression : undefined;
  return call?.type === 'CallExpression' && TEST_FUNCTIONS.includes(rootOf(call.callee) ?? '');
}

function isBare({ node, declares }: Statement): boolean {
  return declares.length === 0 && node.type !== 'ImportDeclaration' && !isTest(node);
}

/** Whether some code assigns to one of the names, calls a method of it for its effect, or decorates it. */
export function setsUp(nodes: readonly Node[], names: readonly string[]): boolean {
  const callee = (node: Node): string | undefined =>
    node.type === 'CallExpression' ? lastName(node.callee) : undefined;
  const isOne = (node: Node | undefined): boolean => names.includes(rootOf(node) ?? '');
  return nodes.some((node) => {
    if (node.type === 'AssignmentExpression') return isOne(node.left);
    if (node.type === 'UpdateExpression') return isOne(node.argument);
    const call = callForEffect(node);
    if (!call) return false;
    if (['Object', 'Reflect'].includes(rootOf(call.callee) ?? '')) return isOne(call.arguments[0]);
    if (/decorat/i.test(callee(call) ?? '')) return call.arguments.some(isOne);
    const isMethodCall = call.callee.type === 'MemberExpression' && isOne(call.callee);
    return isMethodCall || call.arguments.some((one) => lastName(one) === 'prototype' && isOne(one));
  });
}
