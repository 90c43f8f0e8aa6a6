import type { Diagnostics } from '../../common/diagnostic.js';
import { NAMESPACES, SHORTCUT_NAMESPACES } from '../element.js';
import { insteadOfNamespace } from '../left-out.js';
import { type AttributeNode, type ElementNode, qualifiedName, splitTag } from '../xml/node.js';
import type { ElementDeclaration, Vocabulary } from './declaration.js';
import { isBundled } from './schemas.js';
import { intendedNamespace, reportUnknownAttribute, reportUnknownElement } from './unknown-names.js';

const XSI = 'http://www.w3.org/2001/XMLSchema-instance';
const BEANS = qualifiedName({ namespace: NAMESPACES.beans, name: 'beans' });

/**
 * Matches each name to its declaration. libxml2 gives up on an element's children at the first that it does not know,
 * so unknown names are found here first. A misspelt name is replaced by the one meant, so that one mistake makes one
 * message; any other is removed. Inside the elements of a user's schema, libxml2 alone is the judge.
 */
export class NameCheck {
  readonly declarations = new Map<ElementNode, ElementDeclaration>();
  readonly #namespaces: Set<string>;
  readonly #misspeltUris = new Set<AttributeNode>();

  constructor(
    private readonly vocabulary: Vocabulary,
    private readonly diagnostics: Diagnostics,
  ) {
    this.#namespaces = new Set([
      '',
      'xml',
      XSI,
      ...vocabulary.namespaces.keys(),
      ...Object.values(SHORTCUT_NAMESPACES),
    ]);
  }

  /** Whether the root is one that can be read on. */
  checkFile(root: ElementNode): boolean {
    const expected = `<beans xmlns="${NAMESPACES.beans}">`;
    if (root.name === 'beans' && root.namespace === '') {
      this.diagnostics.error(root.location, '<beans> has no namespace', `Write ${expected}.`);
      assumeBeansNamespace(root);
    }
    root.namespace = this.#knownNamespace(root, root) ?? root.namespace;
    if (qualifiedName(root) !== BEANS) {
      const found = root.name === 'beans' ? `in the namespace ${root.namespace}` : `<${root.tag}>`;
      this.diagnostics.error(root.location, `the root element is ${found}`, `Write ${expected}.`);
      return false;
    }
    this.#check(root, this.vocabulary.globals.get(BEANS));
    return true;
  }

  #check(element: ElementNode, declaration: ElementDeclaration | undefined): void {
    if (declaration) this.declarations.set(element, declaration);
    if (declaration?.unchecked) return;
    const bundled = declaration && isBundled(declaration.namespace) ? declaration : undefined;
    element.attributes = element.attributes.filter((attribute) => this.#checkAttribute(attribute, element, bundled));
    element.children = element.children.filter((child) => {
      const namespace = this.#knownNamespace(child, child);
      if (bundled && namespace === undefined) return this.#unsupported(child, `<${child.tag}>`);
      child.namespace = namespace ?? child.namespace;
      let found = this.#childDeclaration(child, declaration);
      if (bundled && !found) {
        found = reportUnknownElement(child, [element, bundled], this.vocabulary, this.diagnostics);
        if (!found) return false;
        [child.namespace, child.name] = [found.namespace, found.name];
      }
      this.#check(child, found);
      return true;
    });
  }

  #childDeclaration(child: ElementNode, parent: ElementDeclaration | undefined): ElementDeclaration | undefined {
    const name = qualifiedName(child);
    const admitted = !parent || (parent.admitsOthers && child.namespace !== NAMESPACES.beans);
    return parent?.children.get(name) ?? (admitted ? this.vocabulary.globals.get(name) : undefined);
  }

  #checkAttribute(attribute: AttributeNode, element: ElementNode, bundled: ElementDeclaration | undefined): boolean {
    const namespace = this.#knownNamespace(attribute, element);
    if (namespace === undefined) return !bundled || this.#unsupported(attribute, `"${attribute.tag}"`);
    attribute.namespace = namespace;
    if (namespace === XSI && !/^(noNamespaceS|s)chemaLocation$/.test(attribute.name)) {
      const suggestion = `Of its namespace, only ${splitTag(attribute.tag)[0]}:schemaLocation is allowed.`;
      this.diagnostics.error(attribute.location, `<${element.tag}> has no attribute "${attribute.tag}"`, suggestion);
    }
    if (namespace === XSI || namespace === 'xml') return false;
    if (!bundled || bundled.attributeNamespaces.includes(namespace)) return true;
    if (namespace === '' && bundled.attributes.has(attribute.name)) return true;

    const meant = reportUnknownAttribute(attribute, [element, bundled], this.diagnostics);
    if (meant === undefined || element.attributes.some((other) => !other.namespace && other.name === meant))
      return false;
    Object.assign(attribute, { namespace: '', name: meant, invalid: true });
    return true;
  }

  /** The node's namespace, or the one meant if its URI is misspelt, which is reported once, where it is declared. */
  #knownNamespace(node: ElementNode | AttributeNode, scope: ElementNode): string | undefined {
    if (this.#namespaces.has(node.namespace)) return node.namespace;
    const meant = intendedNamespace(node.namespace, [...this.#namespaces].slice(2));
    const declaration = scope.prefixes.get(splitTag(node.tag)[0]);
    if (meant && declaration && !this.#misspeltUris.has(declaration)) {
      this.#misspeltUris.add(declaration);
      this.diagnostics.error(declaration.location, `unknown namespace ${node.namespace}`, `Did you mean ${meant}?`);
    }
    return meant;
  }

  #unsupported({ location, namespace }: ElementNode | AttributeNode, shown: string): false {
    const suggestion =
      insteadOfNamespace(namespace) ?? 'Remove it, or add the namespace with a schema and a parser of your own.';
    this.diagnostics.error(location, `${shown} is in the namespace ${namespace}, which is not supported`, suggestion);
    return false;
  }
}

function assumeBeansNamespace(element: ElementNode): void {
  if (element.namespace === '') element.namespace = NAMESPACES.beans;
  element.children.forEach(assumeBeansNamespace);
}
