// The interfaces through which Spring and GigaSpaces call a bean. JavaScript cannot say `implements`, so a method counts.
import type { Class } from '../../common/decorators.js';
import { hasMethod, hasTypeName, membersOf } from '../../kernel/classes/members.js';
import type { DisposableBean } from '../../kernel/conventions.js';
import { nameOf, type BeanDefinition } from '../../kernel/definition.js';
import { callMethod, isStated } from '../../kernel/member-hooks.js';
import { constant } from '../../kernel/values.js';
import { clusterInfoMembers } from '../os-core/decorators.js';
import type { ParserContext } from '../parser-context.js';
import { beanLevelProperties } from './bean-level-properties.js';
import { autowired, resources, values } from './decorators.js';

/** What each setter is given, in the order of the calls. */
const SETTERS: Readonly<Record<string, (bean: BeanDefinition, context: ParserContext) => unknown>> = {
  setBeanName: nameOf,
  setBeanFactory: (_, { registry }) => registry.applicationContext,
  setApplicationContext: (_, { registry }) => registry.applicationContext,
  setBeanLevelProperties: (_, context) => beanLevelProperties(context),
  setMergedBeanLevelProperties: (_, context) => beanLevelProperties(context).getContextProperties(),
  setClusterInfo: (_, { settings }) => settings.clusterInfo,
};

const AT_START_AND_STOP = 'Start its work in a @PostPrimary method, and end it in a @PreDestroy method.';
const FOR_PROPERTIES = "Inject each property with @Value('${key}').";
const FOR_MONITORING = 'The console and its metrics show spaces and containers only.';

/** Each interface that nothing calls, its method, and what to do. */
const NEVER_CALLED: readonly (readonly [name: string, method: string, advice: string])[] = [
  ['ApplicationListener', 'onApplicationEvent', 'Use @PostPrimary, @PostBackup or @PreDestroy.'],
  ['ApplicationEventPublisherAware', 'setApplicationEventPublisher', 'Inject the beans that are to be told.'],
  ['BeanFactoryPostProcessor', 'postProcessBeanFactory', 'Use placeholders, profiles or a BeanPostProcessor.'],
  ['BeanDefinitionRegistryPostProcessor', 'postProcessBeanDefinitionRegistry', 'Define the beans in the file.'],
  ['InstantiationAwareBeanPostProcessor', 'postProcessBeforeInstantiation', 'Use postProcessBeforeInitialization().'],
  ['InstantiationAwareBeanPostProcessor', 'postProcessAfterInstantiation', 'Use postProcessBeforeInitialization().'],
  ['DestructionAwareBeanPostProcessor', 'postProcessBeforeDestruction', 'Use @PreDestroy.'],
  ['Lifecycle', 'isRunning', AT_START_AND_STOP],
  ['SmartLifecycle', 'start', AT_START_AND_STOP],
  ['EnvironmentAware', 'setEnvironment', FOR_PROPERTIES],
  ['EmbeddedValueResolverAware', 'setEmbeddedValueResolver', FOR_PROPERTIES],
  ['MessageSourceAware', 'setMessageSource', FOR_PROPERTIES],
  ['ResourceLoaderAware', 'setResourceLoader', 'Read files with node:fs.'],
  ['BeanClassLoaderAware', 'setBeanClassLoader', 'Load modules with import().'],
  ['ServletContextAware', 'setServletContext', 'A unit is not a web application.'],
  ['ProcessingUnitContainerContextAware', 'setProcessingUnitContainerContext', 'Use ClusterInfoAware.'],
  ['SpaceBeforePrimaryListener', 'onBeforePrimary', 'Use onAfterPrimary().'],
  ['SpaceBeforeBackupListener', 'onBeforeBackup', 'Use onAfterBackup().'],
  ['SpaceStatusChangedEventListener', 'onSpaceStatusChanged', 'Use onAfterPrimary() and onAfterBackup().'],
  ['MemberAliveIndicator', 'isMemberAliveEnabled', FOR_MONITORING],
  ['ServiceDetailsProvider', 'getServicesDetails', FOR_MONITORING],
  ['ServiceMonitorsProvider', 'getServicesMonitors', FOR_MONITORING],
];

/** Methods that a class may well have for reasons of its own. */
const COMMON_NAMES = new Set(['isRunning', 'start', 'setEnvironment']);

/** Calls the setters once the bean has its properties. The class of what a factory makes may be known only then. */
export function applyCallbacks(definition: BeanDefinition, context: ParserContext): void {
  const { type, location, injections, lifecycles } = definition;
  if (!type && !definition.fromFactory) return;
  const mayHave = (method: string): boolean => !type || hasMethod(type, method);
  const callIfPresent = (bean: unknown, method: string, args: unknown[]): unknown =>
    typeof Reflect.get(Object(bean) as object, method) === 'function' ? callMethod(bean, method, args) : undefined;

  for (const [method, argument] of Object.entries(SETTERS)) {
    if (!mayHave(method) || isSetOtherwise(definition, method)) continue;
    injections.push({
      value: constant(argument(definition, context), location),
      apply: (bean, value) => callIfPresent(bean, method, [value]),
    });
  }
  if (mayHave('afterSingletonsInstantiated') && !definition.prototype) {
    lifecycles.push({ start: (bean) => callIfPresent(bean, 'afterSingletonsInstantiated', []) });
  }
  if (type) warnOfUncalled(definition, type, context);
}

function warnOfUncalled(definition: BeanDefinition, type: Class, { diagnostics }: ParserContext): void {
  // Only TypeScript can say that it implements DisposableBean, and a `destroy` with parameters means something else.
  const looksPorted =
    !definition.prototype &&
    !definition.lifecycles.some((hook) => 'destroy' in hook) &&
    hasMethod(type, 'destroy') &&
    (type.prototype as DisposableBean).destroy?.length === 0 &&
    !membersOf(type).complete;
  if (looksPorted) {
    const message = `${type.name}.destroy() is never called: nothing says that the class is a DisposableBean`;
    diagnostics.warning(definition.location, message, 'Add destroy-method="destroy", or @PreDestroy.');
  }
  for (const [name, method, advice] of NEVER_CALLED) {
    if (!hasMethod(type, method) || isSetOtherwise(definition, method)) continue;
    if (COMMON_NAMES.has(method) && !hasTypeName(type, name)) continue;
    diagnostics.warning(
      definition.location,
      `${type.name}.${method}() is never called: ${name} is not supported`,
      advice,
    );
  }
}

/** Whether a `<property>` or a decorator gives the setter its value. */
function isSetOtherwise(definition: BeanDefinition, method: string): boolean {
  const { type } = definition;
  const marks = type
    ? [autowired, resources, values, clusterInfoMembers].flatMap((one) => one.of(type) as { member: unknown }[])
    : [];
  const property = method.replace(/^set(.)/, (_, first: string) => first.toLowerCase());
  return isStated(definition, property) || marks.some(({ member }) => member === method);
}
