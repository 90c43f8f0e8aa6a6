import type { Diagnostics } from '../../common/diagnostic.js';
import { parseWithLibxml, type Libxml } from '../xml/libxml.js';
import type { ElementNode } from '../xml/node.js';
import type { ElementDeclaration } from './declaration.js';
import { explainFinding, isUnexpectedElement } from './explain-finding.js';
import type { Schemas } from './schemas.js';
import { follow, serialize } from './serialize.js';

/** libxml2 counts an element's siblings for each finding, so a long file is validated in batches. */
const BATCH_SIZE = 250;
/** How many misplaced children of one element are reported. */
const MOST_ROUNDS = 25;

/**
 * Has libxml2 validate top-level elements: values, required attributes, and the order and number of children.
 * Returns them without what was out of place.
 */
export function checkContent(
  elements: readonly ElementNode[],
  schemas: Schemas,
  declarations: ReadonlyMap<ElementNode, ElementDeclaration>,
  diagnostics: Diagnostics,
): ElementNode[] {
  const kept: ElementNode[] = [];
  const context = { vocabulary: schemas.vocabulary, declarations, diagnostics };
  for (let start = 0; start < elements.length; start += BATCH_SIZE) {
    let batch = elements.slice(start, start + BATCH_SIZE);
    // libxml2 does not look past an unexpected child. Remove those and ask again, until the answer is complete.
    for (let round = 1, complete = false; !complete; round++) {
      const findings = validate(schemas, batch).map(({ message, xpath = '' }) => ({
        message,
        ...follow(xpath, batch),
      }));
      const unexpected = findings.filter(({ message }) => isUnexpectedElement(message));
      complete = unexpected.length === 0 || round === MOST_ROUNDS;
      for (const { message, element = batch[0]!, parent } of complete ? findings : unexpected) {
        explainFinding({ message, element, parent }, context);
      }
      for (const { element, parent } of unexpected) {
        if (parent) parent.children = parent.children.filter((child) => child !== element);
        else batch = batch.filter((each) => each !== element);
      }
    }
    kept.push(...batch);
  }
  return kept;
}

function validate({ libxml, validator }: Schemas, elements: readonly ElementNode[]): Libxml.ErrorDetail[] {
  const document = parseWithLibxml(libxml, serialize(elements));
  try {
    validator.validate(document);
    return [];
  } catch (error) {
    if (error instanceof libxml.XmlValidateError) return error.details;
    throw error;
  } finally {
    document.dispose();
  }
}

/** Spells valid values in one way: no blanks around a name or a number, and `true` or `false` for 1 or 0. */
export function normalize(element: ElementNode, declarations: ReadonlyMap<ElementNode, ElementDeclaration>): void {
  const declared = declarations.get(element)?.attributes;
  for (const attribute of element.attributes) {
    const primitives = (attribute.namespace === '' && declared?.get(attribute.name)?.type.primitives) || [];
    if (primitives.length === 0 || primitives.includes('string')) continue;
    attribute.value = attribute.value.trim();
    if (primitives.includes('boolean') && /^[01]$/.test(attribute.value))
      attribute.value = `${attribute.value === '1'}`;
  }
  for (const child of element.children) normalize(child, declarations);
}
