import type { Class } from '../../common/decorators.js';
import { type SourceLocation, Problem } from '../../common/diagnostic.js';
import { SpaceUnitError } from '../../common/errors.js';
import { OptionError } from '../../common/options.js';
import { attributeOf, type XmlElement, attributeValue } from '../../config/element.js';
import { isClass, isPath } from '../../kernel/classes/class-finder.js';
import { beanDefinition } from '../../kernel/definition.js';
import { constant, linksOf } from '../../kernel/values.js';
import { SpaceType } from '../../space/entries/types/space-type.js';
import { type FifoSupport, propertyTypeNamed, type SpaceTypeOptions } from '../../space/entries/types/type-options.js';
import type { BuiltInOptions } from '../built-in-options.js';
import { GRID_REPLICATES } from '../built-in.js';
import { perUnit, unsupportedElement, type ElementParser } from '../namespace.js';
import type { ParserContext } from '../parser-context.js';

/** The document types that a unit declares, in any of its spaces. */
export const declaredTypes = perUnit((): SpaceTypeOptions[] => []);

type Part = Omit<SpaceTypeOptions, 'typeName'>;

const text = (element: XmlElement, name: string): string | undefined => attributeValue(element, name)?.trim();
const isOn = (element: XmlElement, name: string): boolean => text(element, name) === 'true';

function index(child: XmlElement): Part {
  const paths = text(child, 'paths')?.split(/\s*,\s*/) ?? [text(child, 'path') ?? ''];
  return { indexes: [{ paths, unique: isOn(child, 'unique') }] };
}

const PARTS: Readonly<Record<string, (child: XmlElement) => Part>> = {
  id: (child) => ({ idProperty: text(child, 'property'), autoGenerateId: isOn(child, 'auto-generate') }),
  routing: (child) => ({ routingProperty: text(child, 'property') }),
  'fifo-grouping-property': (child) => ({ fifoGroupingProperty: text(child, 'path') }),
  'basic-index': index,
  'equal-index': index,
  'extended-index': index,
  'equal-ordered-index': index,
  'ordered-index': index,
  'compound-index': index,
  'fifo-grouping-index': index,
};

const ATTRIBUTES: Readonly<Record<string, string>> = { idProperty: 'property', autoGenerateId: 'auto-generate' };

const IGNORED = {
  replicable: GRID_REPLICATES,
  broadcast: 'the space has one partition',
  'storage-type': undefined,
  'blobstore-enabled': undefined,
};

function withFixedProperty(type: SpaceTypeOptions, child: XmlElement, context: ParserContext): SpaceTypeOptions {
  const named = text(child, 'type-name') ?? '';
  const found = propertyTypeNamed(named);
  if (found) return { ...type, propertyTypes: new Map(type.propertyTypes).set(text(child, 'name') ?? '', found) };
  context.ignored(child.location, `<${child.tag}>`, `no CSV cell is read as a ${named}`);
  return type;
}

function readSpaceType(element: XmlElement, context: ParserContext): SpaceTypeOptions {
  for (const [name, reason] of Object.entries(IGNORED)) {
    const attribute = attributeOf(element, name);
    if (!attribute) continue;
    if (name !== 'broadcast' || context.settings.clusterInfo.numberOfInstances === 1) {
      context.ignored(attribute.location, name, reason);
    } else if (isOn(element, name)) {
      context.unsupported(attribute.location, name, 'Read the type through a clustered giga-space instead.');
    }
  }
  const fifo = attributeOf(element, 'fifo-support');
  let type: SpaceTypeOptions = {
    typeName: text(element, 'type-name') ?? '',
    fifo: !fifo || fifo.invalid || fifo.value === 'DEFAULT' ? undefined : (fifo.value.toLowerCase() as FifoSupport),
    optimisticLock: isOn(element, 'optimistic-lock'),
    persist: text(element, 'persist') !== 'false',
  };
  // Declaring each part on a type of no space finds its faults at its own line.
  const trial = new SpaceType(type.typeName, context.settings.logger);
  for (const child of element.children) {
    const part = PARTS[child.name]?.(child);
    if (child.name === 'fixed-property') type = withFixedProperty(type, child, context);
    else if (!part) unsupportedElement(child, context);
    if (!part || child.attributes.some(({ invalid }) => invalid)) continue;
    try {
      trial.declare({ typeName: type.typeName, ...part });
      type = { ...type, ...part, indexes: [...(type.indexes ?? []), ...(part.indexes ?? [])] };
    } catch (error) {
      if (!(error instanceof SpaceUnitError)) throw error;
      const attribute = error instanceof OptionError && ATTRIBUTES[error.option];
      const problem = attribute ? `${attribute} ${error.problem}` : error.message;
      context.diagnostics.error(child.location, `<${child.tag}>: ${problem}`);
    }
  }
  declaredTypes(context).push(type);
  return type;
}

export function readSpaceTypeChild(child: XmlElement, options: BuiltInOptions): void {
  options.append('types', constant(readSpaceType(child, options.context), child.location));
}

/** Outside a space, a type is a bean for the `spaceTypes` property of one. */
export const parseSpaceType: ElementParser = (element, context) => {
  const type = readSpaceType(element, context);
  const definition = beanDefinition({ location: element.location, create: () => type });
  context.beforeLinking(() => {
    const { registry, diagnostics } = context;
    const isUsed = [...registry.withInnerBeans()]
      .flatMap(linksOf)
      .some((link) => (link.form === 'inner' ? link.definition : registry.find(link.name ?? '')) === definition);
    if (isUsed) return;
    diagnostics.error(element.location, `<${element.tag}> belongs to no space`, 'Move it into the space element.');
  });
  return definition;
};

/** What `class-name` stands for: a declared document type, else a class of the unit, else an undeclared document type. */
export async function findEntryType(
  name: string,
  at: SourceLocation,
  context: ParserContext,
): Promise<Class | string | undefined> {
  if (declaredTypes(context).some(({ typeName }) => typeName === name)) return name;
  if (isPath(name) || name.includes('#')) return context.findClass(name, at);
  if (!/^[\p{ID_Continue}$.]+$/u.test(name)) return name;
  try {
    const { value } = await context.classes.find(name);
    return isClass(value) ? value : name;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    // The class exists, and its module is at fault.
    if (error.at) return context.findClass(name, at);
    if (name.includes('.')) {
      const message = `no class or space-type is named "${name}", so it is taken for a document type`;
      context.diagnostics.warning(at, message, error.suggestion);
    }
    return name;
  }
}
