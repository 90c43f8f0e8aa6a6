// What the top level of a compiled module declares, mentions and does.
import type { CallExpression, Node, Program } from 'oxc-parser';

export interface Statement {
  readonly node: Node;
  readonly declares: readonly string[];
  /** The variables that it uses, other than those of its own functions and blocks. */
  readonly mentions: ReadonlySet<string>;
  /** The nodes that run as the module loads: all but the bodies of functions. */
  readonly eager: readonly Node[];
  readonly all: readonly Node[];
}

export function statementsOf(program: Program): Statement[] {
  return program.body.map((node) => {
    const [all, eager] = [[...nodesIn(node, true)], [...nodesIn(node, false)]];
    return { node, declares: declaredBy(node), mentions: new Set(freeNames(node)), eager, all };
  });
}

export function declarationIn(node: Node): Node {
  const isExport = node.type === 'ExportNamedDeclaration' || node.type === 'ExportDefaultDeclaration';
  return (isExport && node.declaration) || node;
}

export function isClass(node: Node): node is Node & { type: 'ClassDeclaration' | 'ClassExpression' } {
  return node.type === 'ClassDeclaration' || node.type === 'ClassExpression';
}

/** The call in `f();` or `await f();`. */
export function callForEffect(node: Node): CallExpression | undefined {
  if (node.type !== 'ExpressionStatement') return undefined;
  const call = node.expression.type === 'AwaitExpression' ? node.expression.argument : node.expression;
  return call.type === 'CallExpression' ? call : undefined;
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

function freeNames(node: Node): string[] {
  if (node.type === 'Identifier') return [node.name];
  const bound = boundWithin(node);
  return childrenOf(node)
    .flatMap(freeNames)
    .filter((name) => !bound.includes(name));
}

/** A `var` counts for its block alone, so a statement may seem to need more than it does, but never less. */
function boundWithin(node: Node): string[] {
  if ('params' in node && 'body' in node) return (node.params as Node[]).flatMap(boundBy);
  if (node.type === 'CatchClause') return boundBy(node.param);
  if (node.type === 'SwitchStatement') return node.cases.flatMap(({ consequent }) => consequent.flatMap(declaredBy));
  return /Block|^For/.test(node.type) ? childrenOf(node).flatMap(declaredBy) : [];
}

function* nodesIn(node: Node, withFunctions: boolean): Generator<Node> {
  yield node;
  if (!withFunctions && node.type.includes('Function')) return;
  for (const child of childrenOf(node)) yield* nodesIn(child, withFunctions);
}

/** Leaves out the names of properties, labels and imports, which are no variables. */
function childrenOf(node: Node): Node[] {
  const isName = (key: string): boolean =>
    key === 'property' || key === 'key'
      ? !('computed' in node && node.computed)
      : key === 'label' || key === 'imported';
  return Object.entries(node)
    .flatMap(([key, value]) => (isName(key) ? [] : (value as Partial<Node> | null)))
    .filter((child): child is Node => typeof child?.type === 'string');
}
