import type { Class } from '../../common/decorators.js';
import { messageOf } from '../../common/errors.js';
import { didYouMean } from '../../common/near-miss.js';
import { attributeOf, type XmlAttribute, type XmlElement } from '../../config/element.js';
import { membersOf } from '../../kernel/classes/members.js';
import { kindOf } from '../../kernel/kinds.js';
import type { ParserContext } from '../parser-context.js';

/** Judges a class, whose dotted name is such as `com.mycompany.Expired`. */
type ScanFilter = (type: Class, dottedName: string) => boolean;

export function stereotypesOf({ namespaces }: ParserContext): Map<string, (type: Class) => boolean> {
  return new Map(namespaces.flatMap(({ stereotypes = {} }) => Object.entries(stereotypes)));
}

export async function readFilters(scan: XmlElement, name: string, context: ParserContext): Promise<ScanFilter[]> {
  const filters: ScanFilter[] = [];
  for (const element of scan.children.filter((child) => child.name === name)) {
    const [type, expression] = [attributeOf(element, 'type'), attributeOf(element, 'expression')];
    if (!type || !expression || type.invalid || expression.invalid) continue;
    const filter = await readFilter(type, expression, context);
    if (filter) filters.push(filter);
  }
  return filters;
}

async function readFilter(
  type: XmlAttribute,
  expression: XmlAttribute,
  context: ParserContext,
): Promise<ScanFilter | void> {
  const { value, location } = expression;
  const simpleName = value.replace(/^.*[.#]/, '');
  switch (type.value) {
    case 'regex':
      try {
        const pattern = new RegExp(`^(?:${value})$`);
        return (_, dottedName) => pattern.test(dottedName);
      } catch (error) {
        return context.diagnostics.error(location, messageOf(error));
      }
    case 'annotation': {
      const stereotypes = stereotypesOf(context);
      const suggestion = didYouMean(simpleName, stereotypes.keys());
      const message = `this filter matches nothing: there is no class decorator @${simpleName}`;
      return stereotypes.get(simpleName) ?? context.diagnostics.warning(location, message, suggestion);
    }
    case 'assignable': {
      // An interface cannot be loaded, but the classes that implement it know its name.
      const base = (await context.classes.find(value).catch(() => undefined))?.value;
      if (typeof base !== 'function') return (found) => membersOf(found).typeNames.has(simpleName);
      return (found) => kindOf(base as Class).accepts(found);
    }
    default:
      return context.unsupported(
        type.location,
        `a filter of type ${type.value}`,
        'Use regex, annotation or assignable.',
      );
  }
}
