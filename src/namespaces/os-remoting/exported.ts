import { type Class, lineage, type MemberMarks } from '../../common/decorators.js';
import { receiveHandlerMembers } from '../../events/containers/decorators.js';
import { exceptionHandlers } from '../../events/containers/exception-handler.js';
import { eventMethods } from '../../events/containers/listener.js';
import { dynamicTemplates, staticTemplates } from '../../events/containers/templates.js';
import { descriptorOf, membersOf } from '../../kernel/classes/members.js';
import type { BeanDefinition, Injection } from '../../kernel/definition.js';
import { loadQueries } from '../../persistency/load/load-query.js';
import { eventDrivenProxies, executorProxies } from '../../remoting/decorators.js';
import { isReserved, type Service } from '../../remoting/services.js';
import { autowired, postConstructs, preDestroys, resources, values } from '../context/decorators.js';
import { clusterInfoMembers, gigaSpaceMembers, postBackups, postPrimaries } from '../os-core/decorators.js';
import { scheduledMethods } from '../scheduling/decorators.js';

/** The decorators of methods that the unit calls. */
const CALLBACKS: readonly Pick<MemberMarks<unknown>, 'of'>[] = [
  autowired,
  resources,
  values,
  postConstructs,
  preDestroys,
  postPrimaries,
  postBackups,
  gigaSpaceMembers,
  clusterInfoMembers,
  scheduledMethods,
  loadQueries,
  eventMethods,
  staticTemplates,
  dynamicTemplates,
  exceptionHandlers,
  receiveHandlerMembers,
  executorProxies,
  eventDrivenProxies,
];

/** A bean exports its public methods, except those that are there for its unit to call. */
export function serviceOf(bean: object, definition: BeanDefinition | undefined): Service {
  const type = definition?.type ?? (bean.constructor as Class);
  const { typeNames, methods: signatures } = membersOf(type);
  const callbacks = new Set([
    ...CALLBACKS.flatMap((marks) => marks.of(type).map(({ member }) => member)),
    ...(definition?.lifecycles.map(({ method }) => method) ?? []),
    ...(definition?.injections.map(setterOf) ?? []),
  ]);
  const methods = lineage(type)
    .flatMap(({ prototype }) => Object.getOwnPropertyNames(prototype))
    .filter((name) => typeof descriptorOf(type, name)?.value === 'function')
    .filter((name) => !isReserved(name) && !callbacks.has(name) && !signatures.get(name)?.isPrivate);
  return { bean, type, names: typeNames, methods: new Set(methods) };
}

/** For a `<property>`, or for one that `autowire` fills. */
function setterOf({ property, value }: Injection): string | undefined {
  const name = property ?? (value.form === 'candidate' ? value.target.split('.').at(-1) : undefined);
  return name && `set${name.charAt(0).toUpperCase()}${name.slice(1)}`;
}
