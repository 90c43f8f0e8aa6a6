import { isMultiValued, readerOf, valuesAt } from './path.js';
import { matcherOf } from './patterns.js';
import type { Condition, Operator, Path, Properties } from './syntax.js';
import { compareValues, type Key, keyOf, Kind, kindOf, OTHER_KEY, valuesEqual } from './values.js';

export type Predicate = (properties: Properties) => boolean;

type ValueTest = (value: unknown) => boolean;

const never = (): boolean => false;

export function predicateOf(condition: Condition): Predicate {
  if ('conditions' in condition) {
    const predicates = condition.conditions.map(predicateOf);
    // One false part decides an AND, and one true part an OR.
    const decisive = condition.kind === 'or';
    return (properties) => {
      for (const predicate of predicates) if (predicate(properties) === decisive) return decisive;
      return !decisive;
    };
  }
  const { path } = condition;
  const test = testOf(condition);
  if (isMultiValued(path)) return (properties) => valuesAt(path, properties).some(test);
  const read = readerOf(path);
  return (properties) => test(read(properties));
}

/** The paths that a condition looks at, each once. */
export function pathsOf(condition: Condition): Path[] {
  if (!('conditions' in condition)) return [condition.path];
  return [...new Map(condition.conditions.flatMap(pathsOf).map((path) => [path.text, path])).values()];
}

function testOf(condition: Extract<Condition, { path: Path }>): ValueTest {
  switch (condition.kind) {
    case 'compare':
      return comparison(condition.operator, condition.value);
    case 'between': {
      const fromLow = comparison('>=', condition.low);
      const toHigh = comparison('<=', condition.high);
      return (value) => fromLow(value) && toHigh(value);
    }
    case 'in':
      if (!condition.negated) return membership(condition.values);
      // As in SQL, even null is outside an empty list, and nothing is known to differ from a null in the list.
      if (condition.values.length === 0) return () => true;
      return condition.values.some(isAbsent) ? never : negation(membership(condition.values));
    case 'like':
    case 'rlike': {
      if (condition.pattern === null) return never;
      const matches = matcherOf(condition.kind, condition.pattern);
      const test: ValueTest = (value) => typeof value === 'string' && matches(value);
      return condition.negated ? negation(test) : test;
    }
    case 'null':
      return condition.negated ? (value) => !isAbsent(value) : isAbsent;
  }
}

function comparison(operator: Operator, operand: unknown): ValueTest {
  const kind = kindOf(operand);
  if (kind === Kind.absent) return never;
  if (operator === '<>') return negation(comparison('=', operand));
  if (operator === '=') {
    if (kind === Kind.text || kind === Kind.boolean) return (value) => value === operand;
    return (value) => valuesEqual(value, operand);
  }
  if (kind === Kind.other) return never;
  switch (operator) {
    case '<':
      return (value) => kindOf(value) === kind && compareValues(value, operand) < 0;
    case '<=':
      return (value) => kindOf(value) === kind && compareValues(value, operand) <= 0;
    case '>':
      return (value) => kindOf(value) === kind && compareValues(value, operand) > 0;
    case '>=':
      return (value) => kindOf(value) === kind && compareValues(value, operand) >= 0;
  }
}

function membership(values: readonly unknown[]): ValueTest {
  const keys = new Set<Key>(values.map(keyOf));
  keys.delete(null);
  const others = keys.has(OTHER_KEY) ? values.filter((value) => kindOf(value) === Kind.other) : [];
  return (value) => {
    const key = keyOf(value);
    return key === OTHER_KEY ? others.some((other) => valuesEqual(value, other)) : keys.has(key);
  };
}

/** An absent value passes neither a test nor its negation. */
function negation(test: ValueTest): ValueTest {
  return (value) => !isAbsent(value) && !test(value);
}

function isAbsent(value: unknown): boolean {
  return kindOf(value) === Kind.absent;
}
