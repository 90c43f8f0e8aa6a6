// What the top level of a compiled module declares, mentions and does. Names are matched by their spelling alone, so
// a local variable can make a statement seem to need more than it does, but never less.
import type { Node, Program } from 'oxc-parser';

export interface Statement {
  readonly node: Node;
  readonly declares: readonly string[];
  readonly mentions: ReadonlySet<string>;
  /** The nodes that run as the module loads: all but the bodies of functions. */
  readonly eager: readonly Node[];
  readonly all: readonly Node[];
}

export function statementsOf(program: Program): Statement[] {
  return program.body.map((node) => {
    const all = [...nodesIn(node, true)];
    const mentions = new Set(all.flatMap((one) => (one.type === 'Identifier' ? [one.name] : [])));
    return { node, declares: declaredBy(node), mentions, eager: [...nodesIn(node, false)], all };
  });
}

export function declarationIn(node: Node): Node {
  const isExport = node.type === 'ExportNamedDeclaration' || node.type === 'ExportDefaultDeclaration';
  return (isExport && node.declaration) || node;
}

export function isClass(node: Node): node is Node & { type: 'ClassDeclaration' | 'ClassExpression' } {
  return node.type === 'ClassDeclaration' || node.type === 'ClassExpression';
}

/** The variable at the start of `a.b.c` or `a.b().c`. */
export function rootOf(node: Node | undefined): string | undefined {
  if (node?.type === 'MemberExpression') return rootOf(node.object);
  if (node?.type === 'CallExpression' && node.callee.type === 'MemberExpression') return rootOf(node.callee);
  return node?.type === 'Identifier' ? node.name : undefined;
}

/** The last name of `a` or `a.b`. */
export function lastName(node: Node | undefined): string | undefined {
  if (node?.type === 'MemberExpression') return node.computed ? undefined : lastName(node.property);
  return node?.type === 'Identifier' ? node.name : undefined;
}

function declaredBy(statement: Node): string[] {
  const node = declarationIn(statement);
  if (node.type === 'ImportDeclaration') return node.specifiers.map(({ local }) => local.name);
  if (node.type === 'ClassDeclaration' || node.type === 'FunctionDeclaration') return node.id ? [node.id.name] : [];
  return node.type === 'VariableDeclaration' ? node.declarations.flatMap(({ id }) => boundBy(id)) : [];
}

function boundBy(pattern: Node | null): string[] {
  switch (pattern?.type) {
    case 'Identifier':
      return [pattern.name];
    case 'ObjectPattern':
      return pattern.properties.flatMap((one) => boundBy(one.type === 'RestElement' ? one : one.value));
    case 'ArrayPattern':
      return pattern.elements.flatMap(boundBy);
    case 'AssignmentPattern':
      return boundBy(pattern.left);
    case 'RestElement':
      return boundBy(pattern.argument);
    default:
      return [];
  }
}

/** Leaves out the names of properties, which are no variables. */
function* nodesIn(node: Node, withFunctions: boolean): Generator<Node> {
  yield node;
  if (!withFunctions && node.type.includes('Function')) return;
  for (const [key, value] of Object.entries(node)) {
    if ((key === 'property' || key === 'key') && 'computed' in node && !node.computed) continue;
    for (const child of [value].flat() as (Partial<Node> | null)[]) {
      if (typeof child?.type === 'string') yield* nodesIn(child as Node, withFunctions);
    }
  }
}
