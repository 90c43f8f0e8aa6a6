import { isBuiltin } from 'node:module';
import type { Node } from 'oxc-parser';
import { isClassStatement, setsUp, sourceOf } from './slice.js';
import { callForEffect, declarationIn, type Statement } from './statements.js';

/** A statement of a program that does not run on a node, although it may set up a variable that a job uses. */
export interface Omission {
  readonly statement: Statement;
  readonly variable: string;
}

/** Finds the calls that reach a variable of the kept statements: by way of a function that changes it, or as an argument. */
export function omissions(statements: readonly Statement[], kept: ReadonlySet<Statement>): Omission[] {
  const variables = [...kept].filter(holdsState).flatMap(({ declares }) => declares);
  const calls = statements.filter((one) => !kept.has(one) && !isClassStatement(one) && one.eager.some(isCall));
  return calls.flatMap((statement) => {
    const reached = reachedFrom(statement, statements);
    const variable = variables.find((name) =>
      reached.some(({ mentions, all }) => mentions.has(name) && (setsUp(all, [name]) || handsOver(all, name))),
    );
    return variable === undefined ? [] : [{ statement, variable }];
  });
}

/** Classes, functions, constants and Node's own modules are on a node as they are here. */
function holdsState(statement: Statement): boolean {
  const [node, source] = [declarationIn(statement.node), sourceOf(statement)];
  if (source !== undefined) return !isBuiltin(source) && source !== 'spaceunit';
  if (node.type !== 'VariableDeclaration' || isClassStatement(statement)) return false;
  return node.kind !== 'const' || !node.declarations.every(({ init }) => /Literal|Function/.test(init?.type ?? ''));
}

/** A statement, and the functions that it may call. */
function reachedFrom(start: Statement, statements: readonly Statement[]): Statement[] {
  const functions = statements.filter((one) => !isClassStatement(one) && !one.eager.some(isCall));
  const reached = new Set([start]);
  for (const { mentions } of reached) {
    for (const other of functions) if (other.declares.some((name) => mentions.has(name))) reached.add(other);
  }
  return [...reached];
}

/** Whether a variable is passed to a function that is called for its effect, as in `fill(table);`. */
function handsOver(nodes: readonly Node[], name: string): boolean {
  return nodes
    .map(callForEffect)
    .some(
      (call) => call?.callee.type === 'Identifier' && call.arguments.some((one) => 'name' in one && one.name === name),
    );
}

function isCall({ type }: Node): boolean {
  return type === 'CallExpression';
}
