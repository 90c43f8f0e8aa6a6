import { attributeOf } from '../../config/element.js';
import { beanDefinition } from '../../kernel/definition.js';
import { kindOf } from '../../kernel/kinds.js';
import { reference } from '../../kernel/values.js';
import { Space } from '../../space/api/space.js';
import type { ElementParser } from '../namespace.js';

/** A cache only saves round trips, so the space can stand in for it. */
export const parseLocalCache: ElementParser = (element, context) => {
  const { location, tag } = element;
  context.ignored(location, `<${tag}>`, 'nothing is cached, and every read goes to the space');
  const space = attributeOf(element, 'space');
  if (!space || space.invalid) return undefined;
  const inputs = [reference(space.value, space.location, kindOf(Space, 'a space'))];
  return beanDefinition({ location, inputs, create: ([found]) => found });
};
