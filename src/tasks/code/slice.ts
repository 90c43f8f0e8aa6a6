// A module that is a program cannot be loaded on a node, where it would start again. Its classes are cut out of it.
import type { Node } from 'oxc-parser';
import { declarationIn, lastName, rootOf, type Statement } from './statements.js';

const TEST_FUNCTIONS = ['describe', 'suite', 'it', 'test'];

export function isProgram(statements: readonly Statement[]): boolean {
  const starters = startersAmong(statements);
  const starting = new Set([...starters].flatMap(({ declares }) => declares));
  const classes = new Set(statements.filter(isClassStatement).flatMap(({ declares }) => declares));
  const runs = (node: Node): boolean =>
    startsProgram(node) ||
    (node.type === 'CallExpression' &&
      (starting.has(rootOf(node.callee) ?? '') ||
        (lastName(node.callee) === 'execute' && classes.has(lastName(node.arguments[0]) ?? ''))));
  return statements.some(({ node, eager }) => isTest(node) || eager.some(runs));
}

/**
 * The statements that some classes need: their declarations, those of all that they mention, and those that set any
 * of these up. If one of them would start the program, gives the name that it declares instead.
 */
export function slice(statements: readonly Statement[], roots: readonly Statement[]): Set<Statement> | string {
  const starters = startersAmong(statements);
  const kept = new Set(roots);
  for (const { declares, mentions } of kept) {
    for (const other of statements) {
      const isDeclaration = other.declares.some((name) => mentions.has(name));
      if (isDeclaration || (!starters.has(other) && setsUp(other, declares))) kept.add(other);
    }
  }
  const culprit =
    [...kept].find((one) => starters.has(one) && !roots.includes(one)) ?? roots.find((one) => starters.has(one));
  return culprit ? (culprit.declares[0] ?? 'its default export') : kept;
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

/** The statements that start a unit or a task grid, or mention one that does. */
function startersAmong(statements: readonly Statement[]): Set<Statement> {
  const starters = new Set(statements.filter(({ all }) => all.some(startsProgram)));
  for (const { declares } of starters) {
    for (const other of statements) if (declares.some((name) => other.mentions.has(name))) starters.add(other);
  }
  return starters;
}

function startsProgram(node: Node): boolean {
  if (node.type === 'NewExpression') return lastName(node.callee) === 'TaskGrid';
  return node.type === 'MemberExpression' && lastName(node) === 'start' && lastName(node.object) === 'ProcessingUnit';
}

function isTest(node: Node): boolean {
  const call = node.type === 'ExpressionStatement' ? node.expression : undefined;
  return call?.type === 'CallExpression' && TEST_FUNCTIONS.includes(rootOf(call.callee) ?? '');
}

/** Whether a statement assigns to one of the names, calls a method of it for its effect, or decorates it. */
function setsUp({ node: statement, declares, eager, all }: Statement, names: readonly string[]): boolean {
  if (declares.length > 0 || statement.type === 'ImportDeclaration' || isTest(statement)) return false;
  const callee = (node: Node): string | undefined =>
    node.type === 'CallExpression' ? lastName(node.callee) : undefined;
  if (all.some((node) => callee(node) === 'execute')) return false;
  const isOne = (node: Node | undefined): boolean => names.includes(rootOf(node) ?? '');
  return eager.some((node) => {
    if (node.type === 'AssignmentExpression') return isOne(node.left);
    if (node.type === 'UpdateExpression') return isOne(node.argument);
    if (node.type !== 'ExpressionStatement') return false;
    const call = node.expression.type === 'AwaitExpression' ? node.expression.argument : node.expression;
    if (call.type !== 'CallExpression') return false;
    if (['Object', 'Reflect'].includes(rootOf(call.callee) ?? '')) return isOne(call.arguments[0]);
    if (/decorat/i.test(callee(call) ?? '')) return call.arguments.some(isOne);
    const isMethodCall = call.callee.type === 'MemberExpression' && isOne(call.callee);
    return isMethodCall || call.arguments.some((one) => lastName(one) === 'prototype' && isOne(one));
  });
}
