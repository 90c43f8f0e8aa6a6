import { ArchivePollingContainer } from '../../archive/archive-container.js';
import type { Class } from '../../common/decorators.js';
import { templateSource } from '../../events/templates.js';
import type { MappingOptions } from '../../persistency/database/mapping.js';
import { SQLQuery } from '../../query/sql-query.js';
import { typeOfEntry } from '../../space/describe-entry.js';
import { SpaceDocument } from '../../space/space-document.js';
import { typeOptionsOf } from '../../space/types/decorators.js';
import type { SpaceTypeOptions } from '../../space/types/type-options.js';
import { optionsOf, type BuiltInOptions } from '../built-in-options.js';
import { beanIn, knownValue } from '../foresight.js';
import { providedBy } from '../os-events/template.js';
import { declaredTypes } from './space-type.js';

/** Warns of each archive container whose type is also written behind. */
export function warnOfDoubleStorage(space: BuiltInOptions): void {
  const { context } = space;
  const describe = (type: Class | string): SpaceTypeOptions =>
    typeof type === 'function'
      ? typeOptionsOf(type)
      : (declaredTypes(context).find(({ typeName }) => typeName === type) ?? { typeName: type });
  const endpoint = optionsOf(beanIn(space, 'syncEndpoint'));
  const mappings = endpoint && ((knownValue(endpoint.given('mappings')?.value) ?? []) as MappingOptions[]);

  for (const definition of context.registry.withInnerBeans()) {
    const container = definition.type === ArchivePollingContainer ? optionsOf(definition) : undefined;
    const type = container && archivedType(container);
    if (!type) continue;
    const gigaSpace = optionsOf(beanIn(container, 'gigaSpace'));
    if ((optionsOf(gigaSpace && beanIn(gigaSpace, 'space')) ?? space) !== space) continue;
    const { typeName, persist } = describe(type);
    if (persist === false || mappings?.every((mapping) => describe(mapping.type).typeName !== typeName)) continue;
    context.diagnostics.warning(
      container.location,
      `${typeName} is both archived and written behind, so archiving an entry deletes its row`,
      'Mark it transient: persist="false" on its space-type, or @SpaceClass({ persist: false }).',
    );
  }
}

function archivedType(container: BuiltInOptions): Class | string | undefined {
  const template = beanIn(container, 'template') ?? beanIn(container, 'dynamicTemplate');
  if (template?.type !== SQLQuery && template?.type !== SpaceDocument) {
    return template?.type && providedBy(template.type) ? providedType(template.type) : template?.type;
  }
  const known = (option: string): unknown => knownValue(optionsOf(template)?.given(option)?.value);
  return (known('entryType') ?? known('typeName')) as Class | string | undefined;
}

/** Asks an object of the provider's class whose constructor has not run. A method that needs more tells nothing. */
function providedType(provider: Class): Class | string | undefined {
  try {
    const template = templateSource({ template: Object.create(provider.prototype as object) as object }).get();
    if (template instanceof Promise) return void template.catch(() => {});
    if (template instanceof SQLQuery) return (template as SQLQuery<object>).type;
    return typeof template === 'string' || typeof template === 'function' ? (template as Class) : typeOfEntry(template);
  } catch {
    return undefined;
  }
}
