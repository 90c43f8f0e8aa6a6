import { MARKS_STEP, marksOf } from './marks.js';
import { memoize } from './memoize.js';
import { parse, pathOf } from './parse.js';
import { ANY_ELEMENT, type Path, type Properties } from './syntax.js';

/** Reads a path as a query spells it, such as `author.tags[*]`. */
export const parsePath = memoize(1000, (text): Path => parse('LonePath', text));

/** The path of one property, whatever characters its name has. */
export const pathOfProperty = memoize(1000, (name): Path => pathOf([name]));

export function isMultiValued(path: Path): boolean {
  return path.steps.includes(ANY_ELEMENT);
}

/** Reads the value at a path that has no `[*]`. A path that leads nowhere gives `undefined`. */
export function readerOf(path: Path): (properties: Properties) => unknown {
  if (isMultiValued(path)) throw new RangeError(`${path.text} has many values, which valuesAt reads`);
  const steps = path.steps as readonly string[];
  const first = steps[0]!;
  if (first === MARKS_STEP && steps.length === 2) return (properties) => marksOf(properties)?.[steps[1]!];
  // An entry's properties are a plain object, so few names need the slower check for inheritance.
  const readFirst =
    first in Object.prototype
      ? (properties: Properties) => own(properties, first)
      : (properties: Properties) => properties[first];
  if (steps.length === 1) return readFirst;
  const rest = steps.slice(1);
  return (properties) => rest.reduce(member, readFirst(properties));
}

/** Every value at a path: one if it has no `[*]`, else one for each element reached. Some may be absent. */
export function valuesAt(path: Path, properties: Properties): unknown[] {
  let values = [own(properties, path.steps[0] as string)];
  for (let index = 1; index < path.steps.length && values.length > 0; index++) {
    const step = path.steps[index]!;
    values = step === ANY_ELEMENT ? elementsOf(values) : values.map((value) => member(value, step));
  }
  return values;
}

export function isCollection(value: unknown): value is readonly unknown[] | ReadonlySet<unknown> {
  return Array.isArray(value) || value instanceof Set;
}

function elementsOf(values: readonly unknown[]): unknown[] {
  const elements: unknown[] = [];
  // A collection is opened once, or each `[*]` over a cyclic graph would multiply the work.
  for (const value of values.length > 1 ? new Set(values) : values) {
    if (isCollection(value)) for (const element of value) elements.push(element);
  }
  return elements;
}

function member(parent: unknown, name: string): unknown {
  if (typeof parent !== 'object' || parent === null) return undefined;
  if (parent instanceof Map) return parent.get(name);
  const { typeName, properties } = parent as Properties;
  const isDocument = typeof typeName === 'string' && typeof properties === 'object' && properties !== null;
  return own(isDocument ? properties : parent, name);
}

function own(object: object, name: string): unknown {
  return Object.hasOwn(object, name) ? (object as Properties)[name] : undefined;
}

export function indexName(paths: readonly Path[]): string {
  return paths.map(({ text }) => text).join(', ');
}
