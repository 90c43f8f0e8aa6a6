import type { Class } from '../../common/decorators.js';
import { SpaceUnitError } from '../../common/errors.js';
import type { XmlElement } from '../../config/element.js';
import { dynamicTemplates, staticTemplates } from '../../events/containers/templates.js';
import { hasMethod } from '../../kernel/classes/members.js';
import type { BeanDefinition } from '../../kernel/definition.js';
import { readValue } from '../beans/values.js';
import type { BuiltInOptions } from '../built-in-options.js';
import { beanIn } from '../static-values.js';
import { listenerOf } from './check-listener.js';
import { checkSelection } from './check-selection.js';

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
    return diagnostics.error(
      location,
      `${options.subject} has two templates: ${fixed.label} and ${dynamic.label}`,
      'Keep one.',
    );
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
  return isDynamic ? 'dynamic' : undefined;
}

function nameOfClass(bean: BeanDefinition | undefined): string {
  return bean?.type?.name ?? 'the bean';
}
