/** What an XSD says of a kind of value. */
export interface ValueType {
  /** Completes "must be …". */
  readonly description?: string;
  readonly choices: readonly string[];
  /** The XSD types that it is built on, such as `boolean`. */
  readonly primitives: readonly string[];
}

export interface AttributeDeclaration {
  readonly name: string;
  readonly documentation: string;
  readonly type: ValueType;
  readonly required: boolean;
  readonly default?: string;
}

/** What an XSD says of an element. Order and numbers of children are left to libxml2. */
export interface ElementDeclaration {
  readonly namespace: string;
  readonly name: string;
  readonly documentation: string;
  /** By name. */
  readonly attributes: Map<string, AttributeDeclaration>;
  /** The namespaces whose attributes are all admitted. */
  readonly attributeNamespaces: string[];
  /** By qualified name, in the schema's order. */
  readonly children: Map<string, ElementDeclaration>;
  /** Whether the top-level elements of other namespaces are admitted as children. */
  admitsOthers: boolean;
  /** Whether anything at all is admitted. */
  unchecked: boolean;
}

export interface Vocabulary {
  /** The documentation of each namespace, by URI. */
  readonly namespaces: ReadonlyMap<string, string>;
  /** The elements that schemas declare at their top level, by qualified name. */
  readonly globals: ReadonlyMap<string, ElementDeclaration>;
  readonly all: readonly ElementDeclaration[];
}

export function childDeclarations(vocabulary: Vocabulary, parent: ElementDeclaration): ElementDeclaration[] {
  const others = parent.admitsOthers ? [...vocabulary.globals.values()] : [];
  return [...parent.children.values(), ...others.filter(({ namespace }) => namespace !== parent.namespace)];
}

/** "a, b or c" */
export function anyOf(choices: readonly string[]): string {
  return choices.length < 2 ? choices.join('') : `${choices.slice(0, -1).join(', ')} or ${choices.at(-1)}`;
}
