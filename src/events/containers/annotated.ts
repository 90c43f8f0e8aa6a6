import type { Class, ClassMarks } from '../../common/decorators.js';
import { OptionError } from '../../common/options.js';
import type { ContainerOptions } from './container-options.js';
import { exceptionHandlers, notifyClasses, pollingClasses, transactionalClasses } from './decorators.js';
import type { NotifyContainerOptions } from './notify-container.js';
import type { PollingContainerOptions } from './polling-container.js';
import { markedMembers } from './templates.js';

/** The beans that a container decorator asks for by id. An id that is left out means "the only candidate". */
export interface ContainerReferences {
  readonly gigaSpace: string | undefined;
  /** Present when the class has `@TransactionalEvent`. */
  readonly transactional: { readonly transactionManager?: string } | undefined;
}

/** What the unit has resolved for a decorated bean. `name` serves unless the decorator has one. */
export type Collaborators = Pick<ContainerOptions, 'gigaSpace' | 'transactionManager' | 'name' | 'logger'>;

/** Undefined if the class is not marked `@Polling`. */
export function pollingReferences(type: Class): ContainerReferences | undefined {
  return referencesOf(pollingClasses, type);
}

/** Undefined if the class is not marked `@Notify`. */
export function notifyReferences(type: Class): ContainerReferences | undefined {
  return referencesOf(notifyClasses, type);
}

export function pollingOptionsOf(bean: object, collaborators: Collaborators): PollingContainerOptions {
  return { ...decoratedOptions(pollingClasses, bean, collaborators), listener: bean };
}

export function notifyOptionsOf(bean: object, collaborators: Collaborators): NotifyContainerOptions {
  return { ...decoratedOptions(notifyClasses, bean, collaborators), listener: bean };
}

export function referencesOf<Options extends { gigaSpace?: string }>(
  marks: ClassMarks<Options>,
  type: Class,
): ContainerReferences | undefined {
  const mark = marks.inherited(type);
  return mark && { gigaSpace: mark.gigaSpace, transactional: transactionalClasses.inherited(type) };
}

export function decoratedOptions<Options extends { name?: string }>(
  marks: ClassMarks<Options>,
  bean: object,
  collaborators: Collaborators,
): Omit<Partial<Options>, keyof ContainerOptions> & ContainerOptions {
  const type = bean.constructor as Class;
  const mark: Partial<Options> = marks.inherited(type) ?? {};
  return {
    ...mark,
    ...collaborators,
    name: mark.name ?? collaborators.name ?? type.name,
    txTimeout: transactionalClasses.inherited(type)?.timeout,
    exceptionHandler: exceptionHandlerOf(bean),
  };
}

/** What the bean's `@ExceptionHandler` member stands for, if it has one. */
export function exceptionHandlerOf(bean: object): ContainerOptions['exceptionHandler'] {
  const [member, second] = markedMembers(exceptionHandlers, bean);
  if (member === undefined) return undefined;
  if (second !== undefined) {
    throw new OptionError('exceptionHandler', `must be one member, not ${String(member)} and ${String(second)}`);
  }
  let handler: unknown = Reflect.get(bean, member);
  if (typeof handler === 'function') handler = handler.length > 0 ? handler.bind(bean) : handler.call(bean);
  if (handler != null) return handler as ContainerOptions['exceptionHandler'];
  throw new OptionError(
    'exceptionHandler',
    `${String(member)}() must take the error as a parameter, or return a handler`,
  );
}
