import type { Class } from '../../common/decorators.js';
import { SpaceUnitError } from '../../common/errors.js';
import { didYouMean } from '../../common/near-miss.js';
import { attributeOf, type XmlAttribute, type XmlElement } from '../../config/element.js';
import { isClass, type Found } from '../../kernel/classes/class-finder.js';
import { hasMethod, membersOf, isCallable } from '../../kernel/classes/members.js';
import type { Signature } from '../../kernel/classes/shape.js';
import type { FactoryBean } from '../../kernel/conventions.js';
import { type BeanDefinition, beanDefinition } from '../../kernel/definition.js';
import { callMethod } from '../../kernel/member-hooks.js';
import { reference, inner } from '../../kernel/values.js';
import { autowiredParameter, constructorParameters, decoratedArgument } from '../context/autowiring.js';
import type { ParserContext } from '../parser-context.js';
import { readArguments, type Callee } from './arguments.js';
import { autowireMode } from './autowire.js';

/** Fills in how a bean comes to exist: by `new`, or from a static method. */
export async function createFromClass(
  bean: XmlElement,
  definition: BeanDefinition,
  context: ParserContext,
): Promise<void> {
  const [name, method] = [attributeOf(bean, 'class'), attributeOf(bean, 'factory-method')];
  if (!name) {
    context.diagnostics.error(bean.location, `<${bean.tag}> needs a class, a factory-bean or a parent that has one`);
  }
  const found =
    name && !name.invalid ? await context.reporting(context.classes.find(name.value), name.location) : undefined;
  let callee: Callee = { label: 'the constructor', strict: false };
  definition.state = 'broken';

  if (name && found && method) {
    const owner = found.value;
    const signature = isClass(owner) ? membersOf(owner).methods.get(`static ${method.value}`) : undefined;
    const label = isClass(owner) ? owner.name : name.value;
    callee = calleeOf(`${label}.${method.value}()`, owner, signature, context);
    if (typeof Reflect.get(Object(owner) as object, method.value) === 'function') {
      definition.create = (inputs) => callMethod(owner, method.value, inputs);
      definition.type = await returnedClass(signature, found, context);
      delete definition.state;
    } else {
      const suggestion = didYouMean(method.value, Object.getOwnPropertyNames(owner));
      context.diagnostics.error(method.location, `${label} has no static method ${method.value}()`, suggestion);
    }
  } else if (isClass(found?.value)) {
    const type = found.value;
    callee = {
      ...calleeOf(`${type.name}'s constructor`, type, { parameters: constructorParameters(type) }, context),
      autowire: (index) =>
        autowireMode(bean) === 'constructor'
          ? autowiredParameter(definition, type, undefined, index, context)
          : decoratedArgument(definition, type, index, context),
    };
    definition.create = (inputs) => Reflect.construct(type, inputs) as unknown;
    definition.type = type;
    delete definition.state;
  } else if (name && found) context.diagnostics.error(name.location, `"${name.value}" is not a class`);
  definition.inputs = await readArguments(bean, { ...callee, missing: definition.state === 'broken' }, context);
}

/** The same, from a method of another bean, whose definition is complete. */
export async function createFromBean(
  bean: XmlElement,
  factory: XmlAttribute,
  definition: BeanDefinition,
  context: ParserContext,
): Promise<void> {
  const method = attributeOf(bean, 'factory-method');
  const { type: owner, state } = context.registry.find(factory.value) ?? { state: 'broken' };
  const signature = owner && method && membersOf(owner).methods.get(method.value);
  if (!method) context.diagnostics.error(factory.location, 'factory-bean needs a factory-method beside it');
  else if (owner && !isCallable(owner, method.value)) context.noSuchMethod(method.location, owner, method.value);
  const callee = {
    ...calleeOf(`${owner?.name ?? factory.value}.${method?.value}()`, owner, signature, context),
    missing: state === 'broken',
  };
  definition.inputs = [reference(factory.value, factory.location), ...(await readArguments(bean, callee, context))];
  definition.create = ([target, ...inputs]) => callMethod(target, method?.value ?? '', inputs);
  definition.type = await returnedClass(signature, { value: owner, module: {} }, context);
}

function calleeOf(label: string, owner: unknown, signature: Signature | undefined, { classes }: ParserContext): Callee {
  const strict = isClass(owner) && membersOf(owner).complete;
  return { label, parameters: signature?.parameters, strict, isErased: classes.isErased(owner) };
}

/** The class that a factory says it returns, if the unit has one of that name. */
async function returnedClass(
  signature: Signature | undefined,
  factory: Found,
  context: ParserContext,
): Promise<Class | undefined> {
  const name = signature?.returns;
  if (name === undefined || !/^[A-Z]/.test(name)) return undefined;
  if (isClass(factory.value) && factory.value.name === name) return factory.value;
  const type = factory.module[name] ?? (await context.classes.find(name).catch(() => undefined))?.value;
  return isClass(type) ? type : undefined;
}

/** `getObject` alone is not enough: a client of an object store has one too. */
export function isFactoryBean(type: Class): boolean {
  return (
    hasMethod(type, 'getObject') && (hasMethod(type, 'getObjectType') || membersOf(type).typeNames.has('FactoryBean'))
  );
}

/** The definition of what a FactoryBean makes. The factory is its inner bean, and has the lifecycle. */
export async function productOf(factory: BeanDefinition, type: Class, context: ParserContext): Promise<BeanDefinition> {
  const signature = membersOf(type).methods.get('getObject');
  const product: BeanDefinition = beanDefinition({
    location: factory.location,
    type: await returnedClass(signature, { value: type, module: {} }, context),
    prototype: factory.prototype,
    inputs: [inner(factory)],
    create(inputs) {
      const [bean] = inputs as [FactoryBean];
      if (bean.isSingleton?.() !== false || product.prototype) return bean.getObject();
      throw new SpaceUnitError(`${type.name}.isSingleton() is false, so the bean needs scope="prototype"`);
    },
  });
  return product;
}
