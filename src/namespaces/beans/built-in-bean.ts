import { attributeOf, type XmlElement, attributeValue } from '../../config/element.js';
import { hasMethod } from '../../kernel/classes/members.js';
import type { BeanDefinition } from '../../kernel/definition.js';
import { BuiltInOptions } from '../built-in-options.js';
import type { BuiltIn } from '../built-in.js';
import type { ParserContext } from '../parser-context.js';
import { placeArguments } from './arguments.js';
import { childrenNamed, namesOf } from './bean-source.js';

const USUAL_METHODS = /^(|init|initialize|afterPropertiesSet|start|stop|close|shutdown|destroy)$/;

/** Reads a `<bean>` whose class is a built-in: its arguments and properties are the options. */
export async function readBuiltInBean(
  bean: XmlElement,
  builtIn: BuiltIn,
  context: ParserContext,
): Promise<BeanDefinition> {
  const subject = attributeValue(bean, 'class')?.replace(/^.*\./, '') ?? builtIn.type.name;
  const options = new BuiltInOptions(builtIn, subject, bean.location, context);
  options.id = namesOf(bean)[0];

  const names = builtIn.constructorArgs ?? [];
  const parameters = names.map((name) => ({ name, optional: true, rest: false }));
  const callee = { label: `${subject}'s constructor`, parameters, strict: true };
  for (const [index, argument] of placeArguments(bean, callee, context)) {
    await options.readHolder(names[index] ?? '', argument, names[index]);
  }
  for (const property of childrenNamed(bean, 'property')) {
    const name = attributeOf(property, 'name');
    if (name && !name.invalid) await options.readHolder(name.value, property, name.value);
  }

  const factory = attributeOf(bean, 'factory-method');
  if (factory) context.unsupported(factory.location, `factory-method on ${subject}`);
  for (const phase of ['init', 'destroy']) {
    const method = attributeOf(bean, `${phase}-method`);
    if (!method || USUAL_METHODS.test(method.value)) continue;
    if (hasMethod(builtIn.type, method.value)) context.unsupported(method.location, `${method.name} on ${subject}`);
    else context.diagnostics.error(method.location, `${subject} has no method ${method.value}()`);
  }
  return options.define();
}
