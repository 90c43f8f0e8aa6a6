import { attributeOf, type XmlElement, attributeValue } from '../../config/element.js';
import { beanDefinition, brokenDefinition, type BeanDefinition } from '../../kernel/definition.js';
import { reference } from '../../kernel/values.js';
import { applyInversifyDecorators } from '../context/inversify.js';
import { unsupportedElement } from '../namespace.js';
import type { ParserContext } from '../parser-context.js';
import { autowireProperties, isAutowireCandidate, withDefault } from './autowire.js';
import { expandBean, namesOf, splitNames } from './bean-source.js';
import { readBuiltInBean } from './built-in-bean.js';
import { createFromBean, createFromClass, isFactoryBean, productOf } from './creation.js';
import { refuseIfLeftOut } from './left-out-class.js';
import { addConventionalMethods, readLifecycleMethods } from './lifecycle-methods.js';
import { readProperties } from './properties.js';

export async function parseBean(element: XmlElement, context: ParserContext): Promise<BeanDefinition | undefined> {
  const names = namesOf(element);
  const bean = expandBean(element, context);
  if (!bean) return brokenDefinition(element.location, { names });
  if (attributeValue(bean, 'abstract') === 'true') return brokenDefinition(bean.location, { names, state: 'abstract' });

  for (const child of bean.children) {
    if (/^(lookup-method|replaced-method|qualifier)$/.test(child.name)) unsupportedElement(child, context);
  }
  const definition = await define(bean, context);
  if (!definition) return undefined;
  const dependsOn = attributeOf(bean, 'depends-on');
  if (dependsOn) definition.dependsOn.push(...splitNames(dependsOn).map((name) => reference(name, dependsOn.location)));
  const scope = attributeOf(bean, 'scope');
  return Object.assign(definition, {
    names,
    fromFactory: attributeOf(bean, 'factory-method') !== undefined,
    prototype: scope ? scope.value === 'prototype' : definition.prototype,
    lazy: withDefault(bean, 'lazy-init')?.value === 'true',
    primary: attributeValue(bean, 'primary') === 'true',
    hidden: !isAutowireCandidate(bean),
  });
}

async function define(bean: XmlElement, context: ParserContext): Promise<BeanDefinition | void> {
  const className = attributeValue(bean, 'class') ?? '';
  const builtIn = context.builtIns.find(({ classNames }) => classNames.includes(className));
  if (builtIn) return readBuiltInBean(bean, builtIn, context);
  for (const { beanClasses = {} } of context.namespaces) {
    if (Object.hasOwn(beanClasses, className)) return beanClasses[className]?.(bean, context);
  }
  if (await refuseIfLeftOut(className, bean.location, context)) return brokenDefinition(bean.location);

  const definition = beanDefinition({ location: bean.location });
  const configure = async (): Promise<void> => {
    await readProperties(bean, definition, context);
    autowireProperties(bean, definition);
    readLifecycleMethods(bean, definition, context);
    addConventionalMethods(definition);
  };
  const factory = attributeOf(bean, 'factory-bean');
  if (factory) {
    postpone(definition, context, async () => {
      await complete(context.registry.find(factory.value));
      await createFromBean(bean, factory, definition, context);
      await configure();
    });
  } else {
    await createFromClass(bean, definition, context);
    await configure();
    const { type } = definition;
    if (type && !attributeOf(bean, 'factory-method')) applyInversifyDecorators(definition, type, context);
    if (type && isFactoryBean(type))
      return productOf(Object.assign(definition, { names: namesOf(bean) }), type, context);
  }
  return definition;
}

/** What a factory bean makes can be worked out only when that bean, which may come later, is defined. */
const postponed = new WeakMap<BeanDefinition, () => Promise<void>>();

function postpone(definition: BeanDefinition, context: ParserContext, work: () => Promise<void>): void {
  postponed.set(definition, work);
  context.afterDefinitions(() => complete(definition), { early: true });
}

async function complete(definition: BeanDefinition | undefined): Promise<void> {
  const work = definition && postponed.get(definition);
  if (!work) return;
  postponed.delete(definition);
  await work();
}
