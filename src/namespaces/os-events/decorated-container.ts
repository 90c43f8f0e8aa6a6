import type { Class } from '../../common/decorators.js';
import { OptionError } from '../../common/options.js';
import { exceptionHandlerOf, type ContainerReferences } from '../../events/containers/annotated.js';
import type { ContainerOptions } from '../../events/containers/container-options.js';
import { exceptionHandlers } from '../../events/containers/decorators.js';
import type { BeanDefinition } from '../../kernel/definition.js';
import { candidate, composite, constant, inner, reference } from '../../kernel/values.js';
import { BuiltInOptions } from '../built-in-options.js';
import type { BuiltIn } from '../built-in.js';
import type { Namespace } from '../namespace.js';
import { TRANSACTION_MANAGER } from '../os-core/transaction-manager.js';
import type { ParserContext } from '../parser-context.js';
import { isSwitchedOn } from '../switches.js';
import { providedBy } from './template.js';

/** A class decorator that gives each bean of the class a container. */
interface ContainerDecorator {
  readonly name: string;
  /** The element that turns it on. */
  readonly feature: string;
  readonly container: BuiltIn;
  /** The option of the container that the bean fills. */
  readonly role: 'listener' | 'template';
  referencesOf(type: Class): ContainerReferences | undefined;
  optionsOf(bean: object, collaborators: never): ContainerOptions;
}

/** What a namespace needs so that a scan finds such classes, and their beans get containers. */
export function containerDecorators(...decorators: ContainerDecorator[]): Pick<Namespace, 'stereotypes' | 'prepare'> {
  return {
    stereotypes: Object.fromEntries(
      decorators.map((one) => [one.name, (type: Class) => one.referencesOf(type) !== undefined]),
    ),
    prepare: (context) =>
      context.eachBean((bean, type) => {
        for (const decorator of decorators) addContainer(decorator, bean, type, context);
      }),
  };
}

function addContainer(decorator: ContainerDecorator, bean: BeanDefinition, type: Class, context: ParserContext): void {
  const { location } = bean;
  const references = decorator.referencesOf(type);
  if (!references || !isSwitchedOn(decorator.feature, { decorator: decorator.name, type, location }, context)) return;
  const options = new BuiltInOptions(decorator.container, `@${decorator.name} on ${type.name}`, location, context);
  const isNamed = context.registry.find(bean.names[0] ?? '') === bean;
  options.id = isNamed ? bean.names[0] : type.name;
  const { txTimeout, ...stated } = statedOptions(decorator, type, options);
  options.setAll({ ...stated, ...references, transactional: undefined });
  if (txTimeout !== undefined)
    options.set('txTimeout', constant(txTimeout, location), 'the timeout of @TransactionalEvent');

  const self = isNamed ? reference(bean.names[0] ?? '', location) : inner(bean);
  if (decorator.role === 'listener' || providedBy(type)) options.set(decorator.role, self);
  options.set(
    'exceptionHandler',
    composite([self], location, ([made]) => exceptionHandlerOf(made as object)),
  );
  const { transactional } = references;
  if (transactional?.transactionManager !== undefined) {
    options.setAll({ transactionManager: transactional.transactionManager });
  } else if (transactional) {
    const target = `@TransactionalEvent on ${type.name}`;
    const wanted = { target, name: 'transactionManager', expected: TRANSACTION_MANAGER, optional: true, location };
    options.set('transactionManager', candidate(wanted));
  }

  const container = options.define();
  const name = (options.constants().name as string | undefined) ?? options.id ?? type.name;
  container.names.push(`${name}.${decorator.name.toLowerCase()}`);
  if (stated.name !== undefined && !context.registry.find(name)) container.names.push(name);
  context.registry.add(container);
}

/** What the decorators state. They are read from an object that has the class's marks and none of its code. */
function statedOptions(decorator: ContainerDecorator, type: Class, options: BuiltInOptions): Partial<ContainerOptions> {
  const members = exceptionHandlers.of(type).map(({ member }) => [member, {}] as const);
  try {
    const stated = decorator.optionsOf({ ...Object.fromEntries(members), constructor: type }, { name: '' } as never);
    return { ...stated, name: stated.name || undefined, exceptionHandler: undefined, [decorator.role]: undefined };
  } catch (error) {
    if (!(error instanceof OptionError)) throw error;
    // Several template methods are reported with the container's other template faults.
    if (error.option !== 'template')
      options.context.diagnostics.error(options.location, `${options.subject}: ${error.message}`);
    return {};
  }
}
