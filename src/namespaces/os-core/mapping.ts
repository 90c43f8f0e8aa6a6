// One <class> of a *.gs.xml file.
import { groupBy } from '../../common/collections.js';
import type { Class } from '../../common/decorators.js';
import { didYouMean } from '../../common/near-miss.js';
import { attributeOf, attributeValue, type XmlElement } from '../../config/element.js';
import { membersOf } from '../../kernel/classes/members.js';
import { hasProperty, propertyNames } from '../../kernel/classes/properties.js';
import {
  SpaceClass,
  SpaceFifoGroupingProperty,
  SpaceId,
  SpaceIndex,
  SpaceRouting,
  SpaceVersion,
} from '../../space/entries/types/decorators.js';
import { SpaceExclude, SpaceProperty } from '../../space/entries/types/property-rules.js';
import type { FifoSupport } from '../../space/entries/types/type-options.js';
import type { ParserContext } from '../parser-context.js';

/** Plain data, so that two mappings can be compared. */
export interface Mapping {
  persist?: boolean;
  fifo?: FifoSupport;
  id?: { name: string; autoGenerate?: boolean };
  routing?: string;
  version?: string;
  grouping?: { name: string; path?: string };
  readonly excluded: string[];
  readonly nullValues: { name: string; nullValue: string }[];
  readonly indexes: { paths: string[]; unique?: boolean }[];
}

const FLAG = /^(true|false)$/i;
const INDEX_TYPE = /^(none|basic|extended|equal|ordered|equal_and_ordered)$/i;
const ANY = /^/;

/** The attributes of each element, with the values that they may have. Any other is refused. */
const ATTRIBUTES: Readonly<Record<string, Readonly<Record<string, RegExp>>>> = {
  class: {
    name: ANY,
    persist: FLAG,
    fifo: FLAG,
    'fifo-support': /^(default|off|operation|all)$/i,
    'include-properties': /^implicit$/i,
    'inherit-indexes': /^true$/i,
  },
  property: { name: ANY, index: INDEX_TYPE, 'null-value': ANY, reference: ANY, 'class-ref': ANY },
  index: { path: ANY, type: INDEX_TYPE, unique: FLAG },
  'fifo-grouping-index': { path: ANY },
  'compound-index': { paths: ANY, type: INDEX_TYPE, unique: FLAG },
  id: { name: ANY, 'auto-generate': FLAG },
  exclude: { name: ANY },
  routing: { name: ANY },
  version: { name: ANY },
  'fifo-grouping-property': { name: ANY, path: ANY },
};
const CHILDREN: Readonly<Record<string, readonly string[]>> = {
  class: ['property', 'compound-index', 'exclude', 'id', 'routing', 'version', 'fifo-grouping-property'],
  property: ['index', 'fifo-grouping-index'],
};
const WITHOUT_EFFECT = new Set(['replicate', 'storage-type', 'blobstore-enabled', 'document-support']);

const textOf = (element: XmlElement, name: string): string | undefined => attributeValue(element, name)?.trim();
const wordOf = (element: XmlElement, name: string): string | undefined => textOf(element, name)?.toLowerCase();

function flagOf(element: XmlElement, name: string): boolean | undefined {
  return attributeOf(element, name) && wordOf(element, name) === 'true';
}

/** Gives nothing if it has reported an error. */
export function readMapping(element: XmlElement, type: Class, context: ParserContext): Mapping | undefined {
  const reported = context.diagnostics.all.length;
  check(element, type, context);
  if (context.diagnostics.all.slice(reported).some(({ severity }) => severity === 'error')) return undefined;

  const support = wordOf(element, 'fifo-support')?.replace('default', '') as FifoSupport | '' | undefined;
  const fifo = support || (flagOf(element, 'fifo') ? 'all' : undefined);
  const mapping: Mapping = { persist: flagOf(element, 'persist'), fifo, excluded: [], nullValues: [], indexes: [] };
  const addIndex = (index: XmlElement, paths: string[]) =>
    wordOf(index, 'type') === 'none' || mapping.indexes.push({ paths, unique: flagOf(index, 'unique') });
  for (const child of element.children) {
    const name = textOf(child, 'name') ?? '';
    if (child.name === 'id') mapping.id = { name, autoGenerate: flagOf(child, 'auto-generate') };
    else if (child.name === 'exclude') mapping.excluded.push(name);
    else if (child.name === 'routing' || child.name === 'version') mapping[child.name] = name;
    else if (child.name === 'fifo-grouping-property') mapping.grouping = { name, path: textOf(child, 'path') };
    else if (child.name === 'compound-index') addIndex(child, textOf(child, 'paths')!.split(/\s*,\s*/));
    else if ((wordOf(child, 'index') ?? 'none') !== 'none') addIndex(child, [name]);
    const nullValue = attributeValue(child, 'null-value');
    if (nullValue !== undefined) mapping.nullValues.push({ name, nullValue });
    for (const index of child.children) {
      const path = textOf(index, 'path') ?? '';
      addIndex(index, [name + (/^(\[|$)/.test(path) ? path : `.${path}`)]);
    }
  }
  return mapping;
}

function check(element: XmlElement, type: Class, context: ParserContext): void {
  const known = ATTRIBUTES[element.name]!;
  for (const { namespace, name, value, location } of element.attributes) {
    if (namespace !== '' || (Object.hasOwn(known, name) && known[name]!.test(value.trim()))) continue;
    if (WITHOUT_EFFECT.has(name)) context.ignored(location, `${name} in a mapping file`, 'all entries are kept alike');
    else
      context.unsupported(
        location,
        `${name}="${value}" on <${element.tag}>`,
        didYouMean(
          name,
          Object.keys(known).filter((other) => other !== name),
        ),
      );
  }
  for (const name of ['name', 'paths']) {
    if (name in known && !textOf(element, name))
      context.diagnostics.error(element.location, `<${element.tag}> needs "${name}"`);
  }
  if (element.name !== 'class') checkProperty(element, type, context);

  const admitted = CHILDREN[element.name] ?? [];
  const seen = new Set<string>();
  for (const child of element.children) {
    const isRepeated = seen.has(child.name) && /^(id|routing|version|fifo-grouping-property)$/.test(child.name);
    seen.add(child.name);
    if (isRepeated) context.diagnostics.error(child.location, `a class has one <${child.tag}>`);
    else if (admitted.includes(child.name)) check(child, type, context);
    else context.unsupported(child.location, `<${child.tag}> in a mapping file`, didYouMean(child.name, admitted));
  }
}

function checkProperty(element: XmlElement, type: Class, { diagnostics }: ParserContext): void {
  const name = textOf(element, 'name');
  if (!name || !membersOf(type).complete || hasProperty(type, name)) return;
  diagnostics.error(element.location, `${type.name} has no property "${name}"`, didYouMean(name, propertyNames(type)));
}

export function decorate(type: Class, mapping: Mapping): void {
  const { persist, fifo, id, routing, version, grouping, indexes } = mapping;
  const prototype = type.prototype as object;
  // A subclass with a mapping of its own inherits the indexes on members, and not those on the class.
  const isOnMember = ({ paths }: Mapping['indexes'][number]) => paths.length === 1 && /^[\w$]+$/.test(paths[0]!);
  SpaceClass({ persist, fifo, indexes: indexes.filter((index) => !isOnMember(index)) })(type);
  for (const [member, same] of groupBy(indexes.filter(isOnMember), ({ paths }) => paths[0]!)) {
    SpaceIndex({ unique: same.some(({ unique }) => unique) })(prototype, member);
  }
  for (const name of mapping.excluded) SpaceExclude(prototype, name);
  for (const { name, nullValue } of mapping.nullValues) SpaceProperty({ nullValue })(prototype, name);
  if (id) SpaceId({ autoGenerate: id.autoGenerate })(prototype, id.name);
  if (routing) SpaceRouting(prototype, routing);
  if (version) SpaceVersion(prototype, version);
  if (grouping) SpaceFifoGroupingProperty({ path: grouping.path })(prototype, grouping.name);
}
