import type { BeanDefinition } from '../../kernel/definition.js';
import { bindQuery } from '../../query/bind.js';
import { QueryError } from '../../query/query-error.js';
import { SQLQuery } from '../../query/sql-query.js';
import { SpaceDocument } from '../../space/entries/space-document.js';
import { isArranged } from '../../space/api/template.js';
import { typeOptionsOf } from '../../space/entries/types/decorators.js';
import type { SpaceTypeOptions } from '../../space/entries/types/type-options.js';
import { optionsOf, type BuiltInOptions } from '../built-in-options.js';
import { beanIn, knownValue } from '../static-values.js';
import { declaredTypes } from '../os-core/space-type.js';

/** Checks what a container selects. `template` is absent where only a provider's code can tell. */
export function checkSelection(options: BuiltInOptions, template: BeanDefinition | undefined): void {
  const source = optionsOf(template);
  const known = (option: string): unknown => knownValue(source?.given(option)?.value);
  if (template?.type === SQLQuery) {
    if (source?.given('projections') || ordersOrLimits(known('where'), known('parameters'))) {
      throw new QueryError("a container's template cannot have ORDER BY, GROUP BY, ROWNUM or projections");
    }
  }
  const isBuiltIn = template?.type === SQLQuery || template?.type === SpaceDocument;
  const type = isBuiltIn ? (known('entryType') ?? known('typeName')) : template?.type;
  const declared = declaredTypes(options.context);
  if (typeof type === 'function') return warnOfLostOrder(options, [typeOptionsOf(type as never)]);
  warnOfLostOrder(options, type === undefined ? declared : declared.filter(({ typeName }) => typeName === type));
}

function ordersOrLimits(where: unknown, parameters: unknown = []): boolean {
  try {
    return isArranged(bindQuery(new SQLQuery('Entry', where as string, ...[parameters].flat())));
  } catch {
    // The query itself reports a clause that is at fault.
    return false;
  }
}

/** `types` are those that the container may be taking. It warns only if all of them keep order. */
function warnOfLostOrder(options: BuiltInOptions, types: readonly SpaceTypeOptions[]): void {
  const stated = { ...optionsOf(beanIn(options, 'receiveOperationHandler'))?.constants(), ...options.constants() };
  const option = ['concurrentConsumers', 'maxConcurrentConsumers'].find((name) => Number(stated[name]) > 1);
  const given = option === undefined ? undefined : options.given(option);
  const isOrdered = ({ fifo, fifoGroupingProperty }: SpaceTypeOptions): boolean =>
    fifo === 'all' || fifoGroupingProperty !== undefined;
  if (!given || stated.useFifoGrouping === true || types.length === 0 || !types.every(isOrdered)) return;
  options.context.diagnostics.warning(
    given.location,
    `${given.label} is above 1, so ${types.map(({ typeName }) => typeName).join(' or ')} loses its FIFO order`,
    'Use one consumer, or set use-fifo-grouping on a type with a FIFO grouping property.',
  );
}
