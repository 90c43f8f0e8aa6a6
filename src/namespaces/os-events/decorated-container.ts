import type { Class, ClassMarks } from '../../common/decorators.js';
import {
  notifyBatches,
  notifyTypes,
  receiveHandlerMembers,
  TRANSACTIONAL_EVENT_OPTIONS,
  transactionalClasses,
} from '../../events/containers/decorators.js';
import { exceptionHandlerOf, exceptionHandlers } from '../../events/containers/exception-handler.js';
import type { BeanDefinition } from '../../kernel/definition.js';
import { candidate, composite, constant, inner, reference, type Value } from '../../kernel/values.js';
import { BuiltInOptions } from '../built-in-options.js';
import type { BuiltIn } from '../built-in.js';
import type { Namespace } from '../namespace.js';
import { TRANSACTION_MANAGER } from '../os-core/transaction-manager.js';
import type { ParserContext } from '../parser-context.js';
import { hasValidOptions, isSwitchedOn } from '../switches.js';
import { providedBy } from './template.js';

/** A class decorator that gives each bean of the class a container. */
interface ContainerDecorator {
  readonly name: string;
  /** The element that turns it on. */
  readonly feature: string;
  readonly container: BuiltIn;
  /** The option of the container that the bean fills. */
  readonly role: 'listener' | 'template';
  readonly marks: ClassMarks<{ name?: string }>;
}

/** What a namespace needs so that a scan finds such classes, and their beans get containers. */
export function containerDecorators(...decorators: ContainerDecorator[]): Pick<Namespace, 'stereotypes' | 'prepare'> {
  return {
    stereotypes: Object.fromEntries(
      decorators.map((one) => [one.name, (type: Class) => one.marks.inherited(type) !== undefined]),
    ),
    prepare: (context) =>
      context.eachBean((bean, type) => {
        for (const decorator of decorators) addContainer(decorator, bean, type, context);
      }),
  };
}

function addContainer(decorator: ContainerDecorator, bean: BeanDefinition, type: Class, context: ParserContext): void {
  const { location } = bean;
  const stated = decorator.marks.inherited(type);
  if (!stated || !isSwitchedOn(decorator.feature, { decorator: decorator.name, type, location }, context)) return;
  const options = new BuiltInOptions(decorator.container, `@${decorator.name} on ${type.name}`, location, context);
  const isNamed = context.registry.find(bean.names[0] ?? '') === bean;
  options.id = isNamed ? bean.names[0] : type.name;
  options.setAll(stated);
  const mark = transactionalClasses.inherited(type);
  const use = { decorator: 'TransactionalEvent', type, location };
  const transactional = mark && hasValidOptions(TRANSACTIONAL_EVENT_OPTIONS, mark, use, context) ? mark : undefined;
  if (transactional?.timeout !== undefined) {
    options.set('txTimeout', constant(transactional.timeout, location), 'the timeout of @TransactionalEvent');
  }
  if (transactional && decorator.role === 'listener' && !options.given('transactional')) {
    options.set('transactional', constant(true, location));
  }
  const handlers = exceptionHandlers.of(type).map(({ member }) => String(member));
  if (handlers.length > 1) {
    context.diagnostics.error(
      location,
      `${options.subject}: exceptionHandler must be one member, not ${handlers.join(' and ')}`,
    );
  }

  const self = isNamed ? reference(bean.names[0] ?? '', location) : inner(bean);
  if (decorator.role === 'listener' || providedBy(type)) options.set(decorator.role, self);
  options.set(
    'exceptionHandler',
    composite([self], location, ([made]) => exceptionHandlerOf(made as object)),
  );
  addCompanions(options, type, self);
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

/** Reads the decorators that only say more about a container of some kind. */
function addCompanions(options: BuiltInOptions, type: Class, self: Value): void {
  const { location, context, builtIn } = options;
  if ('notify' in builtIn.options) {
    const [notify, batch] = [notifyTypes.inherited(type), notifyBatches.inherited(type)];
    const { size: batchSize, time: batchTime, pendingThreshold: batchPendingThreshold, ...others } = batch ?? {};
    options.setAll({ notify, batchSize, batchTime, batchPendingThreshold, ...others });
  }
  const [first, second] = 'receiveOperationHandler' in builtIn.options ? receiveHandlerMembers.of(type) : [];
  if (second) context.diagnostics.error(location, `${type.name} has more than one @ReceiveHandler`, 'Keep one.');
  if (!first) return;
  const handler = composite([self], location, ([bean]) => {
    const member: unknown = Reflect.get(bean as object, first.member);
    // No answer must not pass for no handler.
    return (typeof member === 'function' ? (member.call(bean) as unknown) : member) ?? 'nothing';
  });
  options.set('receiveOperationHandler', handler, `@ReceiveHandler of ${type.name}`);
}
