import { attributeOf, type XmlElement } from '../../config/element.js';
import { hasMethod } from '../../kernel/classes/members.js';
import type { BeanDefinition } from '../../kernel/definition.js';
import { BuiltInOptions } from '../built-in-options.js';
import type { BuiltIn } from '../built-in.js';
import type { ParserContext } from '../parser-context.js';
import { placeArguments } from './arguments.js';
import { childrenNamed, namesOf } from './bean-source.js';

/** Reads a `<bean>` whose class is a built-in: its arguments and properties are the options. */
export async function readBuiltInBean(
  bean: XmlElement,
  builtIn: BuiltIn,
  context: ParserContext,
): Promise<BeanDefinition> {
  const subject = attributeOf(bean, 'class')?.value.replace(/^.*\./, '') ?? builtIn.type.name;
  const options = new BuiltInOptions(builtIn, subject, bean.location, context);
  options.id = namesOf(bean)[0];

  const names = builtIn.constructorArgs ?? [];
  const parameters = names.map((name) => ({ name, optional: true, rest: false }));
  for (const [index, argument] of placeArguments(
    bean,
    { label: `${subject}'s constructor`, parameters, strict: true },
    context,
  )) {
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
    const isUsual = /^(|init|initialize|afterPropertiesSet|start|stop|close|shutdown|destroy)$/.test(
      method?.value ?? '',
    );
    if (method && !isUsual) {
      const exists = hasMethod(builtIn.type, method.value);
      if (exists) context.unsupported(method.location, `${method.name} on ${subject}`);
      else context.diagnostics.error(method.location, `${subject} has no method ${method.value}()`);
    }
  }
  return options.define();
}
