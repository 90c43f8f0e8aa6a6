import { ArchivePollingContainer } from '../../archive/archive-container.js';
import { type Class, lineage } from '../../common/decorators.js';
import { OptionError } from '../../common/options.js';
import { knownValue } from '../../kernel/values.js';
import { CLASH_REMEDY, clashOf } from '../../persistency/archive-clash.js';
import type { MappingOptions } from '../../persistency/sources/mapping-options.js';
import { SQLQuery } from '../../query/sql-query.js';
import { nameOfClass } from '../../space/entries/graph/classes.js';
import { SpaceDocument } from '../../space/entries/space-document.js';
import { typeOptionsOf } from '../../space/entries/types/decorators.js';
import { optionsOf, type BuiltInOptions } from '../built-in-options.js';
import { providedBy } from '../os-events/template.js';
import { beanIn, wiredBean } from '../static-values.js';
import { spaceOf } from './space-proxy.js';
import { declaredTypes } from './space-type.js';

type EntryType = Class | string;

const nameOf = (type: EntryType): string => (typeof type === 'string' ? type : nameOfClass(type));
const known = (options: BuiltInOptions | undefined, option: string) => knownValue(options?.given(option)?.value);

/**
 * Reports each archive container whose type is also written behind: as an error if both go to one table.
 * What only a bean can tell is left to the start.
 */
export function checkDoubleStorage(space: BuiltInOptions): void {
  const { context } = space;
  const endpoint = optionsOf(beanIn(space, 'syncEndpoint'));
  const isTransient = (type: EntryType): boolean =>
    (typeof type === 'string' ? declaredTypes(context) : [typeOptionsOf(type)]).some(
      ({ typeName, persist }) => typeName === nameOf(type) && persist === false,
    );

  for (const definition of context.registry.withInnerBeans()) {
    const container = definition.type === ArchivePollingContainer ? optionsOf(definition) : undefined;
    const archived = container && archivedType(container);
    if (!archived || spaceOf(container) !== known(space, 'name')) continue;
    // An endpoint of the user's is given every type.
    const mappings = (endpoint ? (known(endpoint, 'mappings') ?? []) : [{ type: archived }]) as MappingOptions[];
    for (const { type, table } of new Map(mappings.map((one) => [one.type, one])).values()) {
      const family = typeof type === 'string' ? [type] : lineage(type);
      if (isTransient(type) || !family.some((one) => nameOf(one) === nameOf(archived))) continue;
      const typeName = nameOf(type);
      const clash = clashOf({
        space: String(known(space, 'name')),
        container: String(known(container, 'name')),
        typeName,
        table: table ?? typeName,
        endpoint: locationOf(endpoint),
        archive: locationOf(optionsOf(wiredBean(container, 'archiveHandler'))),
      });
      if (clash) context.diagnostics.error(container.location, clash, CLASH_REMEDY);
      else {
        context.diagnostics.warning(
          container.location,
          `${typeName} is both archived and written behind, so archiving an entry deletes its row`,
          'Mark it transient: persist="false" on its space-type, or @SpaceClass({ persist: false }).',
        );
      }
    }
  }
}

function archivedType(container: BuiltInOptions): EntryType | undefined {
  const template = beanIn(container, 'template');
  if (!template) return known(container, 'template') as EntryType | undefined;
  if (template.type === SQLQuery || template.type === SpaceDocument) {
    return (known(optionsOf(template), 'entryType') ?? known(optionsOf(template), 'typeName')) as EntryType | undefined;
  }
  return template.type && !providedBy(template.type) ? template.type : undefined;
}

/** The `location` that a built-in data source or handler is going to have. */
function locationOf(bean: BuiltInOptions | undefined): string | undefined {
  try {
    return bean?.builtIn.location?.(bean);
  } catch (error) {
    // The value comes from a bean, or is reported where it stands.
    if (error instanceof OptionError) return undefined;
    throw error;
  }
}
