import type { Class } from '../../common/decorators.js';
import { SpaceUnitError } from '../../common/errors.js';
import { hasMethod, membersOf } from '../../kernel/classes/members.js';
import type { FactoryBean } from '../../kernel/conventions.js';
import { beanDefinition, type BeanDefinition } from '../../kernel/definition.js';
import { inner } from '../../kernel/values.js';
import type { ParserContext } from '../parser-context.js';
import { returnedClass } from './creation.js';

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
