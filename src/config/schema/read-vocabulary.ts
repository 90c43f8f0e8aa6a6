import { attributeValue } from '../element.js';
import { type ElementNode, qualifiedName, splitTag } from '../xml/node.js';
import { anyOf, type ElementDeclaration, type ValueType, type Vocabulary } from './declaration.js';

const XSD = 'http://www.w3.org/2001/XMLSchema';
const PRIMITIVES: [RegExp, string][] = [
  [/^boolean$/, 'true or false'],
  [/^positiveInteger$/, 'a whole number of at least 1'],
  [/^(nonNegativeInteger|unsigned\w+)$/, 'a whole number of at least 0'],
  [/^(int|integer|long|short|byte)$/, 'a whole number'],
  [/^(decimal|double|float)$/, 'a number'],
];

/** A part of a schema, with the `<xs:schema>` that holds it. */
type Part = readonly [node: ElementNode, schema: ElementNode];

/** Reads names, types and documentation out of XSDs, for suggestions and for the reference manual. */
export function readVocabulary(schemas: readonly ElementNode[]): Vocabulary {
  const named = new Map<string, Part>();
  const declarations = new Map<ElementNode, ElementDeclaration>();
  const globals = new Map<string, ElementDeclaration>();
  const namespaces = new Map<string, string>();

  function lookUp(kind: string, from: ElementNode, reference = ''): Part | undefined {
    const [prefix, name] = splitTag(reference);
    return named.get(`${kind} ${qualifiedName({ namespace: from.prefixes.get(prefix)?.value ?? '', name })}`);
  }

  function declare([node, schema]: Part): ElementDeclaration {
    const known = declarations.get(node);
    if (known) return known;
    const qualified = schema.children.includes(node) || attributeValue(schema, 'elementFormDefault') === 'qualified';
    const declaration: ElementDeclaration = {
      namespace: qualified ? targetOf(schema) : '',
      name: attributeValue(node, 'name') ?? '',
      documentation: documentationOf(node),
      attributes: new Map(),
      attributeNamespaces: [],
      children: new Map(),
      admitsOthers: false,
      unchecked: false,
    };
    declarations.set(node, declaration);
    collect(declaration, lookUp('complexType', node, attributeValue(node, 'type')) ?? [node, schema]);
    return declaration;
  }

  function collect(into: ElementDeclaration, [holder, schema]: Part): void {
    for (const node of holder.children) {
      const part = lookUp(node.name, node, attributeValue(node, 'ref')) ?? [node, schema];
      if (node.name === 'element') {
        const child = declare(part);
        into.children.set(qualifiedName(child), child);
      } else if (node.name === 'attribute') {
        const name = attributeValue(part[0], 'name') ?? '';
        const [documentation, type] = [documentationOf(part[0]), valueType(part[0])];
        const required = attributeValue(node, 'use') === 'required';
        into.attributes.set(name, { name, documentation, type, required, default: attributeValue(node, 'default') });
      } else if (node.name === 'any') {
        into[attributeValue(node, 'processContents') === 'skip' ? 'unchecked' : 'admitsOthers'] = true;
      } else if (node.name === 'anyAttribute') {
        into.attributeNamespaces.push(...(attributeValue(node, 'namespace')?.split(/\s+/) ?? []));
      } else if (node.name !== 'annotation') {
        const base = lookUp('complexType', node, attributeValue(node, 'base'));
        if (base) collect(into, base);
        collect(into, part);
      }
    }
  }

  function valueType(attribute: ElementNode): ValueType {
    const [choices, primitives]: [string[], string[]] = [[], []];
    const visit = (node: ElementNode): void => {
      if (node.name === 'enumeration') choices.push(attributeValue(node, 'value') ?? '');
      const references =
        attributeValue(node, 'type') ?? attributeValue(node, 'base') ?? attributeValue(node, 'memberTypes') ?? '';
      for (const reference of references.split(/\s+/).filter(Boolean)) {
        const [prefix, name] = splitTag(reference);
        if (node.prefixes.get(prefix)?.value === XSD) primitives.push(name);
        const [type] = lookUp('simpleType', node, reference) ?? [];
        if (type && name !== 'placeholder') visit(type);
      }
      node.children.forEach(visit);
    };
    visit(attribute);
    const [type] = lookUp('simpleType', attribute, attributeValue(attribute, 'type')) ?? [];
    const plain = attribute.children.some(({ name }) => name === 'simpleType') || type ? undefined : primitives[0];
    const description = (type && documentationOf(type)) || anyOf(choices) || describe(plain);
    return { description, choices, primitives };
  }

  for (const schema of schemas) {
    if (!namespaces.has(targetOf(schema))) namespaces.set(targetOf(schema), documentationOf(schema));
    for (const node of schema.children) {
      const name = qualifiedName({ namespace: targetOf(schema), name: attributeValue(node, 'name') ?? '' });
      if (attributeValue(node, 'name')) named.set(`${node.name} ${name}`, [node, schema]);
    }
  }
  for (const part of named.values()) {
    if (part[0].name === 'element') globals.set(qualifiedName(declare(part)), declare(part));
  }
  return { namespaces, globals, all: [...declarations.values()] };
}

export function targetOf(schema: ElementNode): string {
  return attributeValue(schema, 'targetNamespace') ?? '';
}

function describe(primitive = ''): string | undefined {
  return PRIMITIVES.find(([pattern]) => pattern.test(primitive))?.[1];
}

function documentationOf(node: ElementNode): string {
  const annotation = node.children.find(({ name }) => name === 'annotation');
  const text = annotation?.children.find(({ name }) => name === 'documentation')?.text ?? '';
  return text.trim().replace(/\s+/g, ' ');
}
