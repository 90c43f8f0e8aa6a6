import type * as Ast from 'oxc-parser';

/** A type as the source spells it: `number`, `Date`, `Array` (of `element`), `Record` and so on. */
export interface DeclaredType {
  readonly name: string;
  readonly element?: DeclaredType;
  readonly key?: DeclaredType;
  /** Set if it is known to be a class or an interface, for which no text will do: what an instance must have. */
  readonly members?: readonly RequiredMember[];
  /** For an enum or a union of texts: each way to write a value, and that value. */
  readonly choices?: readonly (readonly [string, string | number])[];
}

export interface RequiredMember {
  readonly name: string;
  readonly isMethod: boolean;
}

/** The name of a union of different types, whose initial value says nothing of what else it may hold. */
export const MIXED = '(mixed)';

/** The aliases and enums that a module declares, by name. */
export function localTypes({ body }: Ast.Program): Map<string, DeclaredType> {
  const types = new Map<string, DeclaredType>();
  for (const statement of body) {
    const node = statement.type === 'ExportNamedDeclaration' ? statement.declaration : statement;
    if (node?.type !== 'TSTypeAliasDeclaration' && node?.type !== 'TSEnumDeclaration') continue;
    const type =
      node.type === 'TSEnumDeclaration' ? enumOf(node) : node.typeParameters ? undefined : typeOf(node.typeAnnotation);
    if (type) types.set(node.id.name, withLocalTypes(type, types));
  }
  return types;
}

/** The classes and interfaces that a module declares, by name. */
export function objectTypes({ body }: Ast.Program): [string, DeclaredType][] {
  return body.flatMap((statement) => {
    const node = 'declaration' in statement ? statement.declaration : statement;
    if ((node?.type !== 'ClassDeclaration' && node?.type !== 'TSInterfaceDeclaration') || !node.id) return [];
    const { name } = node.id;
    return [[name, { name, members: node.body.body.flatMap(requiredMember) }]];
  });
}

function requiredMember(member: Ast.ClassElement | Ast.TSSignature): RequiredMember[] {
  if (!('key' in member) || member.computed || member.optional || member.static) return [];
  if (member.key.type !== 'Identifier' || member.key.name === 'constructor') return [];
  return [{ name: member.key.name, isMethod: 'kind' in member && member.kind === 'method' }];
}

export function withLocalTypes(type: DeclaredType, types: ReadonlyMap<string, DeclaredType>): DeclaredType {
  const [key, element] = [type.key, type.element].map((part) => part && withLocalTypes(part, types));
  return types.get(type.name) ?? { ...type, key, element };
}

function enumOf({ id, body }: Ast.TSEnumDeclaration): DeclaredType | undefined {
  const choices: [string, string | number][] = [];
  for (const { id: member, initializer } of body.members) {
    const next = Number(choices.at(-1)?.[1] ?? -1) + 1;
    const value = initializer ? initializer.type === 'Literal' && initializer.value : next;
    if (member.type !== 'Identifier' || (typeof value !== 'string' && typeof value !== 'number')) return undefined;
    choices.push([member.name, value]);
  }
  return { name: id.name, choices };
}

export function annotated(annotation: Ast.TSTypeAnnotation | null | undefined): DeclaredType | undefined {
  return typeOf(annotation?.typeAnnotation);
}

function typeOf(node: Ast.TSType | undefined): DeclaredType | undefined {
  switch (node?.type) {
    case 'TSStringKeyword':
    case 'TSNumberKeyword':
    case 'TSBooleanKeyword':
    case 'TSBigIntKeyword':
      return { name: node.type.slice('TS'.length, -'Keyword'.length).toLowerCase() };
    case 'TSLiteralType': {
      const text = node.literal.type === 'Literal' ? node.literal.value : undefined;
      return typeof text === 'string' ? { name: 'string', choices: [[text, text]] } : typeOfValue(node.literal);
    }
    case 'TSArrayType':
      return { name: 'Array', element: typeOf(node.elementType) };
    case 'TSTypeOperator':
    case 'TSParenthesizedType':
      return typeOf(node.typeAnnotation);
    case 'TSFunctionType':
      return { name: 'Function' };
    case 'TSTypeLiteral':
    case 'TSObjectKeyword':
      return { name: 'Record' };
    case 'TSUnionType': {
      const types = node.types
        .filter(({ type }) => type !== 'TSNullKeyword' && type !== 'TSUndefinedKeyword')
        .map(typeOf);
      const [first] = types;
      if (!first || types.some((type) => type?.name !== first.name)) return { name: MIXED };
      const isClosed = types.every((type) => type?.choices);
      return { ...first, choices: isClosed ? types.flatMap((type) => type?.choices ?? []) : undefined };
    }
    case 'TSTypeReference':
      return named(node.typeName, node.typeArguments);
    default:
      return undefined;
  }
}

export function typeOfValue(node: Ast.Node | null | undefined): DeclaredType | undefined {
  switch (node?.type) {
    case 'Literal':
      return node.value === null || 'regex' in node ? undefined : { name: typeof node.value };
    case 'TemplateLiteral':
      return { name: 'string' };
    case 'UnaryExpression':
      return node.operator === '-' ? typeOfValue(node.argument) : undefined;
    case 'BinaryExpression':
      return /^([-+/]|\*\*?)$/.test(node.operator) ? typeOfValue(node.left) : undefined;
    case 'Identifier':
      return node.name === 'Infinity' ? { name: 'number' } : undefined;
    case 'ArrayExpression':
      return { name: 'Array', element: typeOfValue(node.elements[0]) };
    case 'ObjectExpression':
      return { name: 'Record' };
    case 'ArrowFunctionExpression':
    case 'FunctionExpression':
      return { name: 'Function' };
    case 'NewExpression':
      return named(node.callee, node.typeArguments);
    default:
      return undefined;
  }
}

function named(name: Ast.Node, typeArguments?: Ast.TSTypeParameterInstantiation | null): DeclaredType | undefined {
  if (name.type !== 'Identifier') return undefined;
  if (/^(String|Number|Boolean|BigInt)$/.test(name.name)) return { name: name.name.toLowerCase() };
  const types = typeArguments?.params.map(typeOf) ?? [];
  if (name.name === 'Readonly') return types[0];
  return { name: name.name.replace(/^Readonly(?=Array|Map|Set)/, ''), key: types.at(-2), element: types.at(-1) };
}
