/*
 * How an XML namespace plugs in. A namespace turns elements into bean definitions, and never creates a bean itself.
 *
 * 1. Say how XML reaches a class (built-in.ts), whose options are declared beside it (common/declaration.ts). Its
 *    element, its `<bean class="org.openspaces.…">` and its decorator all fill one BuiltInOptions
 *    (built-in-options.ts), which becomes the options object of the class.
 *
 *      const widget = builtIn({
 *        classNames: ['org.openspaces.WidgetFactoryBean'],
 *        type: Widget,
 *        options: WIDGET_OPTIONS,                        // batchSize is batch-size="…" or <property name="batchSize">
 *        autowired: ['gigaSpace'],
 *        unimplemented: { lookupGroups: ignored('there is no discovery') },
 *        children: { 'tx-support': (child, options) => options.readAttributes(child) },
 *        lifecycle: { start: (bean) => bean.start(), destroy: (bean) => bean.destroy() },
 *      });
 *
 * 2. List the elements, and add the namespace to standard-namespaces.ts.
 *
 *      export const widgets: Namespace = {
 *        uri: NAMESPACES['os-core'],
 *        elements: {
 *          widget,
 *          'annotation-support': (_, context) => context.enable('widgets'),
 *          'local-view': unsupportedElement,
 *        },
 *      };
 *
 * 3. For decorators, `stereotypes` makes a scan pick a class up. In `prepare`, `context.eachBean` then sees every
 *    definition: it can add others with `context.registry.add`, call `injectMember` (kernel/member-hooks.ts), or push
 *    a Lifecycle (kernel/definition.ts).
 *
 * The order of work is: `prepare`; the elements; `afterDefinitions` hooks; `eachBean` hooks; references and cycles.
 */
import { getOrAdd } from '../common/collections.js';
import type { Class } from '../common/decorators.js';
import type { XmlElement } from '../config/element.js';
import { insteadOfElement } from '../config/left-out.js';
import type { BeanDefinition } from '../kernel/definition.js';
import type { BuiltIn } from './built-in.js';
import type { ParserContext } from './parser-context.js';

/** Reads one element. A definition that it returns is named after the element's `id`, unless it has a name. */
export type ElementParser = (
  element: XmlElement,
  context: ParserContext,
) => BeanDefinition | void | Promise<BeanDefinition | void>;

export interface Namespace {
  readonly uri: string;
  /** The attributes of a built-in's element are its options. An element that this table lacks is reported as unsupported. */
  readonly elements: Readonly<Record<string, ElementParser | BuiltIn>>;
  /** The built-ins that have no element, and that only a `<bean>` can name. */
  readonly builtIns?: readonly BuiltIn[];
  /** Reads a `<bean>` of that class name in a way of its own, as for a Java class that is only a switch. */
  readonly beanClasses?: Readonly<Record<string, ElementParser>>;
  /** The class decorators, by name, that make a scanned class a bean. */
  readonly stereotypes?: Readonly<Record<string, (type: Class) => boolean>>;
  /** Runs first for every unit, whether or not that uses the namespace. */
  prepare?(context: ParserContext): void;
}

export function unsupportedElement(element: XmlElement, context: ParserContext): void {
  context.unsupported(element.location, `<${element.tag}>`, insteadOfElement(element.name));
}

export function ignoredElement(reason: string): ElementParser {
  return (element, context) => context.ignored(element.location, `<${element.tag}>`, reason);
}

/** State that the parsers of one unit share. */
export function perUnit<State>(initial: (context: ParserContext) => State): (context: ParserContext) => State {
  const states = new WeakMap<ParserContext, State>();
  return (context) => getOrAdd(states, context, () => initial(context));
}
