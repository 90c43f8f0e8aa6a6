import type { Class } from '../../common/decorators.js';
import { SpaceUnitError } from '../../common/errors.js';
import type { XmlElement } from '../../config/element.js';
import { dynamicTemplates, staticTemplates } from '../../events/containers/templates.js';
import { hasMethod } from '../../kernel/classes/members.js';
import type { BeanDefinition } from '../../kernel/definition.js';
import { QueryError } from '../../query/query-error.js';
import { bindQuery, SQLQuery } from '../../query/sql-query.js';
import { isArranged } from '../../space/api/template.js';
import { SpaceDocument } from '../../space/entries/space-document.js';
import { typeOptionsOf } from '../../space/entries/types/decorators.js';
import type { SpaceTypeOptions } from '../../space/entries/types/type-options.js';
import { readValue } from '../beans/values.js';
import { type BuiltInOptions, optionsOf } from '../built-in-options.js';
import { declaredTypes } from '../os-core/space-type.js';
import { beanIn } from '../static-values.js';
import { listenerOf } from './listener.js';

const MARK_A_METHOD = 'a method marked @EventTemplate or @DynamicEventTemplate';

/** Reads `template`, `sql-query` or `dynamic-template`. */
export async function readTemplate(child: XmlElement, options: BuiltInOptions): Promise<void> {
  const label = `<${child.tag}>`;
  const first = options.given('template') ?? options.given('dynamicTemplate');
  if (first) {
    const message = `${options.subject} has two templates: ${first.label} and ${label}`;
    options.context.diagnostics.error(child.location, message, 'Keep one.');
  } else if (child.name === 'sql-query') {
    options.set('template', await readValue(child, { label }, options.context), label, child.location);
  } else await options.readHolder(child.name === 'template' ? 'template' : 'dynamicTemplate', child);
}

/** Finds what is wrong with a container's template, as far as classes tell. Runs when all beans are defined. */
export function checkTemplate(options: BuiltInOptions): void {
  const { diagnostics } = options.context;
  const [fixed, dynamic] = [options.given('template'), options.given('dynamicTemplate')];
  const { location } = dynamic ?? fixed ?? options;
  if (fixed && dynamic) {
    const message = `${options.subject} has two templates: ${fixed.label} and ${dynamic.label}`;
    return diagnostics.error(location, message, 'Keep one.');
  }
  const bean = fixed ? beanIn(options, 'template') : dynamic ? beanIn(options, 'dynamicTemplate') : listenerOf(options);
  const provides = bean?.type && providedBy(bean.type);
  const isUnknown = 'listener' in options.builtIn.options && !bean?.type;
  if (provides === 'several') {
    diagnostics.error(location, `${nameOfClass(bean)} has more than one template method`, 'Keep one.');
  } else if (dynamic && bean?.type && provides !== 'dynamic') {
    const suggestion = 'Give it a method getDynamicEventTemplate(), or mark one @DynamicEventTemplate.';
    diagnostics.error(location, `${nameOfClass(bean)} provides no dynamic template`, suggestion);
  } else if (provides === 'dynamic' && !('dynamicTemplate' in options.builtIn.options)) {
    diagnostics.error(location, `${options.subject} cannot have a dynamic template`);
  } else if (!fixed && !dynamic && !provides && !isUnknown) {
    const suggestion = options.subject.startsWith('@')
      ? `Give the class ${MARK_A_METHOD}.`
      : `Give it a template or an sql-query${bean ? `, or give ${nameOfClass(bean)} ${MARK_A_METHOD}` : ''}.`;
    diagnostics.error(location, `${options.subject} has no template`, suggestion);
  } else {
    try {
      checkSelection(options, fixed && !provides ? bean : undefined);
    } catch (error) {
      if (!(error instanceof SpaceUnitError)) throw error;
      diagnostics.error(location, error.message);
    }
  }
}

export function providedBy(type: Class): 'static' | 'dynamic' | 'several' | undefined {
  const [fixed, dynamic] = [staticTemplates.of(type).length, dynamicTemplates.of(type).length];
  if (fixed + dynamic > 1) return 'several';
  if (fixed > 0) return 'static';
  const isDynamic = dynamic > 0 || hasMethod(type, 'getDynamicEventTemplate') || hasMethod(type, 'getDynamicTemplate');
  return isDynamic ? 'dynamic' : hasMethod(type, 'getTemplate') ? 'static' : undefined;
}

function nameOfClass(bean: BeanDefinition | undefined): string {
  return bean?.type?.name ?? 'the bean';
}

/** Checks what a container selects. `template` is absent where only a provider's code can tell. */
function checkSelection(options: BuiltInOptions, template: BeanDefinition | undefined): void {
  const source = optionsOf(template);
  if (template?.type === SQLQuery && source && (source.given('projections') || ordersOrLimits(source))) {
    throw new QueryError("a container's template cannot have ORDER BY, GROUP BY, ROWNUM or projections");
  }
  const type = template && entryTypeOf(template);
  const declared = declaredTypes(options.context);
  if (type === Object) return;
  if (typeof type === 'function') return warnOfLostOrder(options, [typeOptionsOf(type)]);
  warnOfLostOrder(options, type === undefined ? declared : declared.filter(({ typeName }) => typeName === type));
}

function ordersOrLimits(query: BuiltInOptions): boolean {
  const [where, parameters = []] = [query.known('where'), query.known('parameters')];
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

/** The type that a bean selects as a template, if that can be told. */
export function entryTypeOf(template: BeanDefinition): Class | string | undefined {
  if (template.type !== SQLQuery && template.type !== SpaceDocument) return template.type;
  const options = optionsOf(template);
  return (options?.known('entryType') ?? options?.known('typeName')) as Class | string | undefined;
}
