import { counted } from '../../common/counted.js';
import { didYouMean } from '../../common/near-miss.js';
import { attributeOf, type XmlElement } from '../../config/element.js';
import { isScalar } from '../../kernel/classes/convert.js';
import type { Parameter } from '../../kernel/classes/shape.js';
import { constant, type Value } from '../../kernel/values.js';
import type { ParserContext } from '../parser-context.js';
import { childrenNamed } from './bean-source.js';
import { statedType, readHolder, withStatedType } from './values.js';

/** A constructor or a factory method. */
export interface Callee {
  /** For messages: `Reporter's constructor`. */
  readonly label: string;
  /** Absent if the source does not show them. */
  readonly parameters?: readonly Parameter[];
  /** Whether its source is TypeScript, where a parameter too few or too many is a mistake. */
  readonly strict: boolean;
  /** Whether compiling has erased the types of its parameters. */
  readonly isErased?: boolean;
  /** It has been reported as missing, so its arguments are read only for their own mistakes. */
  readonly missing?: boolean;
  /** Supplies a parameter that no `<constructor-arg>` does. */
  readonly autowire?: (index: number) => Value | undefined;
}

const MOST_ARGUMENTS = 255;

/** Gives each `<constructor-arg>` its position: by index, by name, by type, and the rest in order. */
export function placeArguments(
  bean: XmlElement,
  callee: Callee,
  { diagnostics }: ParserContext,
): Map<number, XmlElement> {
  const { label, parameters = [], strict } = callee;
  const placed = new Map<number, XmlElement>();
  const most = strict && callee.parameters && !parameters.at(-1)?.rest ? parameters.length : MOST_ARGUMENTS;
  const place = (argument: XmlElement, index: number): void => {
    if (placed.has(index)) diagnostics.error(argument.location, `argument ${index} of ${label} is given twice`);
    else if (index < most) placed.set(index, argument);
    else diagnostics.error(argument.location, `${label} takes ${counted(most, 'argument')}, so this one is too many`);
  };

  const unplaced: XmlElement[] = [];
  for (const argument of childrenNamed(bean, 'constructor-arg')) {
    const [index, name] = [attributeOf(argument, 'index'), attributeOf(argument, 'name')];
    const names = parameters.map((parameter) => parameter.name);
    if (index && !index.invalid) place(argument, Number(index.value));
    else if (!name || callee.missing) unplaced.push(argument);
    else if (names.includes(name.value)) place(argument, names.indexOf(name.value));
    else {
      const listed = names.length > 0 ? `Its parameters are ${names.join(', ')}.` : 'Give the argument an index.';
      const suggestion = didYouMean(name.value, names) ?? listed;
      diagnostics.error(name.location, `${label} has no parameter "${name.value}"`, suggestion);
    }
  }
  const inOrder = unplaced.filter((argument) => {
    const stated = statedType(argument, 'type');
    const index = stated ? parameters.findIndex(({ type }, at) => !placed.has(at) && type?.name === stated.name) : -1;
    if (index >= 0) place(argument, index);
    return index < 0;
  });
  let next = 0;
  for (const argument of inOrder) {
    while (placed.has(next)) next++;
    place(argument, next);
  }
  return placed;
}

export async function readArguments(bean: XmlElement, callee: Callee, context: ParserContext): Promise<Value[]> {
  const { label, parameters = [], strict, autowire, isErased } = callee;
  const placed = placeArguments(bean, callee, context);
  const allPlaced = placed.size === childrenNamed(bean, 'constructor-arg').length;
  const values: (Value | undefined)[] = [];
  for (const [index, argument] of placed) {
    const parameter = parameters[index] ?? parameters.find(({ rest }) => rest);
    const target = { label: `argument ${parameter?.name || index} of ${label}`, type: parameter?.type, isErased };
    values[index] = await readHolder(argument, withStatedType(target, argument, 'type'), context);
  }
  for (const [index, parameter] of parameters.entries()) {
    if (placed.has(index) || parameter.rest) continue;
    const supplied = autowire?.(index);
    if (supplied) values[index] = supplied;
    else if (strict && allPlaced && !parameter.optional) {
      const form = isScalar(parameter.type) ? 'value' : 'ref';
      const suggestion = `Add <constructor-arg index="${index}" ${form}="…"/>.`;
      context.diagnostics.error(bean.location, `${label} needs the argument ${parameter.name || index}`, suggestion);
    }
  }
  return Array.from(values, (value) => value ?? constant(undefined, bean.location));
}
