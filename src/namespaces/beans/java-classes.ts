import { type XmlElement, attributeValue } from '../../config/element.js';
import { reshape } from '../../kernel/classes/convert.js';
import { beanDefinition } from '../../kernel/definition.js';
import type { ElementParser } from '../namespace.js';
import type { ParserContext } from '../parser-context.js';
import { readArguments } from './arguments.js';
import { childrenNamed } from './bean-source.js';

/** A Java class that is only a value. Its one constructor argument is that value, or the items to start with. */
function value(name: string, copy?: (items: never) => object): ElementParser {
  return async (bean, context) => {
    refuseSettings(bean, context);
    const parameters = [{ name: 'value', type: { name }, optional: copy !== undefined, rest: false }];
    const callee = { label: `${classOf(bean)}'s constructor`, parameters, strict: true };
    const inputs = await readArguments(bean, callee, context);
    const create = ([given]: unknown[]): unknown => (copy ? copy(reshape(given, { name }) as never) : given);
    return beanDefinition({ location: bean.location, inputs, create });
  };
}

const classOf = (bean: XmlElement): string => attributeValue(bean, 'class') ?? '';

function refuseSettings(bean: XmlElement, context: ParserContext): void {
  const methods = bean.attributes.filter(({ name }) => name.endsWith('-method'));
  for (const { name, location } of [...methods, ...childrenNamed(bean, 'property')])
    context.unsupported(location, `${name} on ${classOf(bean)}`);
}

/** A class of Spring's whose work an element does. */
function replacedBy(what: string): ElementParser {
  return (bean, context) => context.unsupported(bean.location, classOf(bean), `Write ${what} instead.`);
}

const SPRING = 'org.springframework.beans.factory.config';

const GROUPS: readonly [packageName: string, classes: string, parser: ElementParser][] = [
  ['java.lang', 'String', value('string')],
  ['java.lang', 'Byte Short Integer Long Float Double', value('number')],
  ['java.lang', 'Boolean', value('boolean')],
  ['java.lang', 'Object', value('Record', (items: object) => ({ ...items }))],
  ['java.util', 'Properties', value('Record', (items: object) => ({ ...items }))],
  ['java.util', 'ArrayList LinkedList', value('Array', (items: unknown[] = []) => [...items])],
  ['java.util', 'HashSet LinkedHashSet', value('Set', (items?: Set<unknown>) => new Set(items))],
  [
    'java.util',
    'HashMap LinkedHashMap concurrent.ConcurrentHashMap',
    value('Map', (items?: Map<unknown, unknown>) => new Map(items)),
  ],
  [SPRING, 'ListFactoryBean', replacedBy('<util:list>')],
  [SPRING, 'SetFactoryBean', replacedBy('<util:set>')],
  [SPRING, 'MapFactoryBean', replacedBy('<util:map>')],
  [SPRING, 'PropertiesFactoryBean', replacedBy('<util:properties>')],
  [SPRING, 'FieldRetrievingFactoryBean', replacedBy('<util:constant>')],
  [SPRING, 'PropertyPathFactoryBean', replacedBy('<util:property-path>')],
  [SPRING, 'MethodInvokingFactoryBean', replacedBy('a bean with a factory-method')],
];

/** The classes of Java and Spring that files name for plain values. */
export const JAVA_CLASSES: Readonly<Record<string, ElementParser>> = Object.fromEntries(
  GROUPS.flatMap(([packageName, classes, parser]) =>
    classes.split(' ').map((name) => [`${packageName}.${name}`, parser]),
  ),
);

/** Long.MAX_VALUE is how Java says "for ever". */
export const JAVA_CONSTANTS: ReadonlyMap<string, unknown> = new Map<string, unknown>([
  ['java.lang.Integer.MAX_VALUE', 2 ** 31 - 1],
  ['java.lang.Long.MAX_VALUE', Infinity],
  ['java.lang.Boolean.TRUE', true],
  ['java.lang.Boolean.FALSE', false],
]);
