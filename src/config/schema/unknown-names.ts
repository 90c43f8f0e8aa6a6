import { distance } from 'fastest-levenshtein';
import type { Diagnostics } from '../../common/diagnostic.js';
import { nearMiss } from '../../common/near-miss.js';
import { NAMESPACES } from '../element.js';
import { type AttributeNode, type ElementNode, qualifiedName } from '../xml/node.js';
import { anyOf, childDeclarations, type ElementDeclaration, type Vocabulary } from './declaration.js';

/** Past this many siblings, working out an argument's position would cost more than it helps. */
const MOST_ARGUMENTS = 256;

/** How the file would spell an element at that place: with its own prefix, or else with the usual one. */
export function tagOf({ namespace, name }: ElementDeclaration, place: ElementNode): string {
  const [prefix] =
    [...place.prefixes].find(([, { value }]) => value === namespace) ??
    Object.entries(NAMESPACES).find(([, uri]) => uri === namespace) ??
    [];
  return prefix ? `<${prefix}:${name}>` : `<${name}>`;
}

/** Reports an element that its parent does not admit. Returns what was probably meant. */
export function reportUnknownElement(
  element: ElementNode,
  [parent, parentDeclaration]: readonly [ElementNode, ElementDeclaration | undefined],
  vocabulary: Vocabulary,
  diagnostics: Diagnostics,
): ElementDeclaration | undefined {
  const { location, tag, name, namespace } = element;
  const admitted = parentDeclaration ? childDeclarations(vocabulary, parentDeclaration) : [];
  const sameNamespace = admitted.filter((declaration) => declaration.namespace === namespace);
  const tags = (declarations: ElementDeclaration[]): string =>
    anyOf([...new Set(declarations.map((declaration) => tagOf(declaration, element)))]);

  const argument = admitted.find((declaration) => declaration.name === 'constructor-arg');
  if (name === 'constructor' && argument) {
    const index = parent.children
      .slice(0, MOST_ARGUMENTS)
      .filter((sibling) => sibling.name.startsWith('constructor'))
      .indexOf(element);
    const start = tagOf(argument, element).slice(0, -1);
    const suggestion = `Write ${start} index="${index < 0 ? '…' : index}" …>. Each argument has its own index, counted from 0.`;
    diagnostics.warning(location, `<${tag}> is read as <constructor-arg>, in the order written`, suggestion);
    element.attributes = element.attributes.filter((attribute) => attribute.name !== 'index');
    return argument;
  }

  const sameName = admitted.filter((declaration) => declaration.name === name);
  const validParents = vocabulary.all.filter(({ children }) => children.has(qualifiedName(element)));
  if (sameName.length === 0 && validParents.length > 0) {
    const suggestion = validParents.length < 6 ? `It belongs inside ${tags(validParents)}.` : contentOf();
    diagnostics.error(location, `<${tag}> is not allowed inside <${parent.tag}>`, suggestion);
    return undefined;
  }

  const fitting = sameNamespace.filter(({ attributes }) =>
    element.attributes.every((each) => each.namespace || attributes.has(each.name)),
  );
  const meant = sameName[0] ?? closest(name, fitting) ?? closest(name, sameNamespace) ?? closest(name, admitted);
  if (meant) {
    const guesses = sameName.length > 0 ? sameName : [meant];
    diagnostics.error(location, `unknown element <${tag}>`, `Did you mean ${tags(guesses)}?`);
  } else if (vocabulary.globals.has(qualifiedName(element))) {
    diagnostics.error(location, `<${tag}> is not allowed inside <${parent.tag}>`, contentOf());
  } else {
    diagnostics.error(location, `unknown element <${tag}>`, contentOf());
  }
  return meant;

  function contentOf(): string | undefined {
    if (!parentDeclaration) return undefined;
    const listed = parentDeclaration.admitsOthers && sameNamespace.length > 0 ? sameNamespace : admitted;
    return listed.length > 0 ? `Here you can write ${tags(listed)}.` : `<${parent.tag}> holds no elements.`;
  }
}

/** Reports an attribute that its element does not have. Returns the name that was probably meant. */
export function reportUnknownAttribute(
  attribute: AttributeNode,
  [element, declaration]: readonly [ElementNode, ElementDeclaration | undefined],
  diagnostics: Diagnostics,
): string | undefined {
  const names = [...(declaration?.attributes.keys() ?? [])];
  const free = names.filter((name) => !element.attributes.some(({ tag }) => tag === name));
  const validOwner = [...(declaration?.children.values() ?? [])].find((child) => child.attributes.has(attribute.tag));
  const exact = free.find((name) => name === attribute.name);
  const meant = exact ?? (validOwner && attribute.name.includes('-') ? undefined : nearMiss(attribute.name, free));

  let suggestion = names.length > 0 ? `Here you can write ${anyOf(names)}.` : 'Remove it.';
  if (meant) suggestion = `Did you mean "${meant}"?`;
  else if (validOwner) suggestion = `It belongs on ${tagOf(validOwner, element)}.`;
  diagnostics.error(attribute.location, `<${element.tag}> has no attribute "${attribute.tag}"`, suggestion);
  return meant;
}

function closest(name: string, candidates: readonly ElementDeclaration[]): ElementDeclaration | undefined {
  const meant = nearMiss(
    name,
    candidates.map((candidate) => candidate.name),
  );
  return candidates.find((candidate) => candidate.name === meant);
}

/**
 * The known URI that `uri` is a misspelling of. Namespaces differ in their last step alone, so that must be close:
 * `…/schema/aop` is no misspelling of `…/schema/p`.
 */
export function intendedNamespace(uri: string, known: Iterable<string>): string | undefined {
  const [base, step] = split(uri);
  return [...known].find((candidate) => {
    const [knownBase, knownStep] = split(candidate);
    const swapped = step.split('').sort().join() === knownStep.split('').sort().join();
    const closeStep = swapped || distance(step, knownStep) <= Math.min(2, Math.floor((knownStep.length + 1) / 4));
    return closeStep && distance(base, knownBase) <= 4;
  });
}

function split(uri: string): [base: string, lastStep: string] {
  const steps = uri.trim().toLowerCase().split('/');
  const named = steps.filter((step) => !/^[\d.]*$/.test(step));
  return [named.slice(0, -1).join('/'), named.at(-1) ?? ''];
}
