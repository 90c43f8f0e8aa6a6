import { attributeOf, type XmlElement } from '../config/element.js';
import { BuiltInOptions } from './built-in-options.js';
import type { BuiltIn } from './built-in.js';
import { unsupportedElement, type ElementParser } from './namespace.js';

/** Reads one child element into options. A string names the option that the child's `ref` or inner bean fills. */
export type ChildParser = string | ((child: XmlElement, options: BuiltInOptions) => unknown);

/**
 * The parser of an element whose attributes are the options of a built-in. `children` goes by names without a
 * prefix, and a child that it lacks is reported as unsupported.
 */
export function builtInElement(builtIn: BuiltIn, children: Readonly<Record<string, ChildParser>> = {}): ElementParser {
  return async (element, context) => {
    const options = new BuiltInOptions(builtIn, `<${element.tag}>`, element.location, context);
    options.id = attributeOf(element, 'id')?.value;
    options.readAttributes(element);
    for (const child of element.children) {
      const parser = children[child.name];
      if (typeof parser === 'string') await options.readHolder(parser, child);
      else if (parser) await parser(child, options);
      else if (child.name !== 'description') unsupportedElement(child, context);
    }
    return options.define();
  };
}
