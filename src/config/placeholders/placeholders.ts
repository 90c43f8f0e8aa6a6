import { type Diagnostics, type SourceLocation, attempt } from '../../common/diagnostic.js';
import { isElement, NAMESPACES } from '../element.js';
import type { AttributeNode, ElementNode } from '../xml/node.js';
import { Expander } from './expand.js';
import type { PropertySource } from './sources.js';

export const EXPRESSION_REFUSED = [
  '#{…} expressions (SpEL) are not supported',
  'Write a ${placeholder}, a reference, or a bean with a factory-method.',
] as const;

export function holdsExpression(text: string): boolean {
  return text.includes('#{') && text.lastIndexOf('}') > text.indexOf('#{');
}

/** Resolves the placeholders in texts, attributes and whole elements, and reports those that it cannot. */
export class Placeholders {
  readonly #expander: Expander | undefined;

  /** Without sources, placeholders are left as they are, and an expression, which the schemas admit, is a warning. */
  constructor(
    private readonly diagnostics: Diagnostics,
    sources?: readonly PropertySource[],
    keepUnset = false,
  ) {
    this.#expander = sources && new Expander(sources, keepUnset);
  }

  resolve(text: string, at: SourceLocation): string | undefined {
    if (!text.includes('{')) return text;
    const reported = this.diagnostics.all.length;
    if (holdsExpression(text)) {
      this.diagnostics[this.#expander ? 'error' : 'warning'](at, ...EXPRESSION_REFUSED);
      return undefined;
    }
    const resolved = attempt(this.diagnostics, at, () =>
      this.#expander?.expand(text, ({ message, suggestion }) => this.diagnostics.error(at, message, suggestion)),
    );
    return this.diagnostics.all.length > reported ? undefined : (resolved ?? text);
  }

  /** Resolves an attribute in place, once. */
  resolveAttribute(attribute: AttributeNode): string | undefined {
    if (attribute.written === undefined && attribute.value.includes('{')) {
      const { value, location } = attribute;
      const resolved = this.resolve(value, location);
      if (resolved === undefined) Object.assign(attribute, { written: value, invalid: true });
      else if (this.#expander) Object.assign(attribute, { written: value, value: resolved });
    }
    return attribute.invalid ? undefined : attribute.value;
  }

  resolveElement(element: ElementNode): void {
    if (isElement(element, NAMESPACES.beans, 'description')) return;
    for (const attribute of element.attributes) this.resolveAttribute(attribute);
    if (element.textLocation) {
      const resolved = this.resolve(element.text, element.textLocation);
      if (resolved === undefined) element.invalidText = true;
      else element.text = resolved;
    }
    for (const child of element.children) this.resolveElement(child);
  }
}
