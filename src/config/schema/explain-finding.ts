import type { Diagnostics } from '../../common/diagnostic.js';
import { didYouMean } from '../../common/near-miss.js';
import { isSecretName, maskSecrets } from '../mask-secrets.js';
import { type AttributeNode, type ElementNode, qualifiedName } from '../xml/node.js';
import { anyOf, type ElementDeclaration, type Vocabulary } from './declaration.js';
import { reportUnknownAttribute, reportUnknownElement, tagOf } from './unknown-names.js';

/** What libxml2 said, and of which element. */
interface Finding {
  readonly message: string;
  readonly element: ElementNode;
  readonly parent?: ElementNode;
}

interface Context {
  readonly vocabulary: Vocabulary;
  readonly declarations: ReadonlyMap<ElementNode, ElementDeclaration>;
  readonly diagnostics: Diagnostics;
}

export function isUnexpectedElement(message: string): boolean {
  return /^Element '[^']*': (This element is not expected|No matching global)/.test(message);
}

/** Reports a finding in our own words. */
export function explainFinding(finding: Finding, context: Context): void {
  if (isUnexpectedElement(finding.message)) return explainUnexpected(finding, context);
  const { element } = finding;
  const textLocation = element.textLocation ?? element.location;
  const { diagnostics } = context;
  const declaration = context.declarations.get(element);
  const [, attributeName, message = ''] =
    /^Element '[^']*'(?:, attribute '([^']*)')?: (.*)/s.exec(finding.message) ?? [];
  const attribute = element.attributes.find((each) => qualifiedName(each) === attributeName);
  const missing = /^The attribute '(.*)' is required/.exec(message)?.[1];

  if (attribute && /^The attribute '.*' is not allowed/.test(message)) {
    const meant = reportUnknownAttribute(attribute, [element, declaration], diagnostics);
    if (meant) Object.assign(attribute, { namespace: '', name: meant, invalid: true });
    else element.attributes = element.attributes.filter((other) => other !== attribute);
  } else if (attribute) {
    explainValue(attribute, declaration, diagnostics);
  } else if (missing !== undefined) {
    if (element.attributes.some(({ name }) => name === missing)) return;
    const purpose = declaration?.attributes.get(missing)?.documentation ?? '';
    const suggestion = `Add ${missing}="…". ${purpose}`.trim();
    diagnostics.error(element.location, `<${element.tag}> needs the attribute "${missing}"`, suggestion);
  } else if (message.startsWith('Missing child')) {
    const expected = [...(declaration?.children ?? [])].filter(([name]) => message.includes(name));
    const tags = anyOf(expected.map(([, child]) => tagOf(child, element)));
    diagnostics.error(element.location, `<${element.tag}> is incomplete`, tags ? `Add ${tags} inside it.` : undefined);
  } else if (message.startsWith('Character content')) {
    const suggestion = declaration?.attributes.has('value') ? 'Move it into value="…".' : 'Remove it.';
    diagnostics.error(textLocation, `text is not allowed inside <${element.tag}>`, suggestion);
  } else if (!element.invalidText && !element.text.includes('${')) {
    diagnostics.error(textLocation, `the content of <${element.tag}> does not fit its schema`);
  }
}

function explainUnexpected({ element, parent = element.parent ?? element }: Finding, context: Context): void {
  const { vocabulary, declarations, diagnostics } = context;
  const declaration = declarations.get(parent);
  if (!declarations.has(element)) {
    return void reportUnknownElement(element, [parent, declaration], vocabulary, diagnostics);
  }
  const order = [...(declaration?.children.keys() ?? [])];
  const earlier = parent.children.slice(0, parent.children.indexOf(element));
  const previous = earlier.at(-1);
  const duplicate = earlier.find((sibling) => qualifiedName(sibling) === qualifiedName(element));
  const rank = (node: ElementNode): number => order.indexOf(qualifiedName(node));
  // Where a bean may stand, so may any other value, but only one.
  const isValue = (node: ElementNode): boolean =>
    order.some((name) => name.endsWith('}bean')) && node.name !== 'description' && node.name !== 'key';
  const follower = earlier.find((sibling) => rank(sibling) > rank(element));

  if (duplicate) {
    const suggestion = `Remove this one, or that of line ${duplicate.location.line}.`;
    diagnostics.error(element.location, `<${parent.tag}> can hold only one <${element.tag}>`, suggestion);
  } else if (follower && !isValue(element)) {
    const suggestion = `Move it before <${follower.tag}> of line ${follower.location.line}.`;
    diagnostics.error(element.location, `<${element.tag}> is out of order`, suggestion);
  } else if (previous) {
    const message = `<${parent.tag}> cannot hold <${element.tag}> after <${previous.tag}>`;
    diagnostics.error(element.location, message, 'Remove one of them.');
  } else {
    const [first] = declaration?.children.values() ?? [];
    const suggestion = first && `Write ${tagOf(first, element)} before it.`;
    diagnostics.error(element.location, `<${element.tag}> cannot come first in <${parent.tag}>`, suggestion);
  }
}

function explainValue(
  attribute: AttributeNode,
  element: ElementDeclaration | undefined,
  diagnostics: Diagnostics,
): void {
  // A user's schema need not admit placeholders: such a value is judged once it is resolved.
  if (attribute.invalid || (attribute.written === undefined && attribute.value.includes('${'))) return;
  attribute.invalid = true;
  const { tag, value, written, location } = attribute;
  const declared = element?.attributes.get(attribute.name);
  const { description, choices = [] } = declared?.type ?? {};
  const keys = written?.match(/(?<=\$\{)[^${}:]+/g) ?? [];
  const isSecret = [tag, ...keys].some(isSecretName);
  // The value is of no further use, and no later message may show a password out of it.
  attribute.value = isSecret ? '***' : maskSecrets(value);
  const shown = isSecret ? 'this value' : JSON.stringify(attribute.value.slice(0, 80));

  let message = description ? `"${tag}" must be ${description}, not ${shown}` : `"${tag}" cannot be ${shown}`;
  if (value.trim() === '') message = `"${tag}" must not be empty`;
  const guess = didYouMean(value, description === 'true or false' ? ['true', 'false'] : choices);
  const hints = [
    ...(guess ? [guess] : []),
    ...(keys.length > 0 ? [`The value comes from ${keys.map((key) => `\${${key}}`).join(' and ')}.`] : []),
  ];
  diagnostics.error(location, message, hints.join(' ') || declared?.documentation || undefined);
}
