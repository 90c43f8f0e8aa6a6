import { ArchivePollingContainer } from '../../archive/archive-container.js';
import { type Class, lineage } from '../../common/decorators.js';
import { OptionError } from '../../common/options.js';
import { CLASH_REMEDY, clashOf } from '../../persistency/archive-clash.js';
import type { MappingOptions } from '../../persistency/sources/mapping-options.js';
import { typeNameOf } from '../../space/entries/graph/classes.js';
import { typeOptionsOf } from '../../space/entries/types/decorators.js';
import { optionsOf, type BuiltInOptions, allOptionsOf } from '../built-in-options.js';
import { providedBy, entryTypeOf } from '../os-events/template.js';
import { beanIn, wiredBeans } from '../static-values.js';
import { spaceOf } from './space-proxy.js';
import { declaredTypes } from './space-type.js';

type EntryType = Class | string;

/**
 * Reports each archive container whose type is also written behind: as an error if both go to one table.
 * What only a bean can tell is left to the start.
 */
export function checkDoubleStorage(space: BuiltInOptions): void {
  const { context } = space;
  const endpoint = optionsOf(beanIn(space, 'syncEndpoint'));
  const isTransient = (type: EntryType): boolean =>
    (typeof type === 'string' ? declaredTypes(context) : [typeOptionsOf(type)]).some(
      ({ typeName, persist }) => typeName === typeNameOf(type) && persist === false,
    );

  for (const container of allOptionsOf(ArchivePollingContainer, context)) {
    const archived = archivedType(container);
    if (!archived || spaceOf(container) !== space.known('name')) continue;
    // An endpoint of the user's is given every type.
    const mappings = (endpoint ? (endpoint.known('mappings') ?? []) : [{ type: archived }]) as MappingOptions[];
    for (const { type, table } of new Map(mappings.map((one) => [one.type, one])).values()) {
      const family = typeof type === 'string' ? [type] : lineage(type);
      if (isTransient(type) || !family.some((one) => typeNameOf(one) === typeNameOf(archived))) continue;
      const typeName = typeNameOf(type);
      const terms = {
        space: String(space.known('name')),
        container: String(container.known('name')),
        typeName,
        table: table ?? typeName,
        endpoint: locationOf(endpoint),
      };
      const clash = wiredBeans(container, 'archiveHandler')
        .map(optionsOf)
        .map((handler) => clashOf({ ...terms, archive: locationOf(handler), archiveTable: tableOf(handler, typeName) }))
        .find(Boolean);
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
  if (!template) return container.known('template') as EntryType | undefined;
  return template.type && !providedBy(template.type) ? entryTypeOf(template) : undefined;
}

/** The SQL handler takes the names of its tables from the mappings of its data source. */
function tableOf(handler: BuiltInOptions | undefined, typeName: string): string {
  const source = handler && optionsOf(beanIn(handler, 'dataSource'));
  const mappings = (source?.known('mappings') ?? []) as MappingOptions[];
  return mappings.find(({ type }) => typeNameOf(type) === typeName)?.table ?? typeName;
}

/** The `location` that a built-in data source or handler is going to have. */
export function locationOf(bean: BuiltInOptions | undefined): string | undefined {
  try {
    return bean?.builtIn.location?.(bean);
  } catch (error) {
    // The value comes from a bean, or is reported where it stands.
    if (error instanceof OptionError) return undefined;
    throw error;
  }
}
