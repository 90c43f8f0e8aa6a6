import {
  anyOf,
  canMismatch,
  comparison,
  isAbsent,
  isDate,
  membership,
  Mismatch,
  negation,
  never,
  type ValueTest,
  type Verdict,
} from './comparison.js';
import { isMultiValued, readerOf, valuesAt } from './path.js';
import { matcherOf } from './patterns.js';
import type { QueryError } from './query-error.js';
import type { Condition, Path, Properties, Test } from './syntax.js';
import { plainOf } from './typed-values.js';

export type Predicate = (properties: Properties) => boolean;

/** Never throws. It is true for a match, and for an entry that the condition cannot decide. */
export function predicateOf(condition: Condition): Predicate {
  return testsOf(condition).test;
}

/** The predicate, and what tells its matches from the entries that it cannot decide, if there can be any. */
export function testsOf(condition: Condition): {
  test: Predicate;
  faultIn: ((properties: Properties) => QueryError | undefined) | undefined;
} {
  const verdictOf = evaluatorOf(condition);
  const faultIn = (properties: Properties): QueryError | undefined => {
    const verdict = verdictOf(properties);
    return typeof verdict === 'boolean' ? undefined : verdict.toError();
  };
  return { test: (properties) => verdictOf(properties) !== false, faultIn: canFail(condition) ? faultIn : undefined };
}

/** The paths that a condition looks at, each once. */
export function pathsOf(condition: Condition): Path[] {
  if (!('conditions' in condition)) return [condition.path];
  return [...new Map(condition.conditions.flatMap(pathsOf).map((path) => [path.text, path])).values()];
}

function evaluatorOf(condition: Condition): (properties: Properties) => Verdict {
  if ('conditions' in condition) {
    const parts = condition.conditions.map(evaluatorOf);
    // One false part decides an AND, and one true part an OR, even beside a mismatch.
    const decisive = condition.kind === 'or';
    return (properties) => {
      let outcome: Verdict = !decisive;
      for (const part of parts) {
        const verdict = part(properties);
        if (verdict === decisive) return decisive;
        if (typeof outcome === 'boolean') outcome = verdict;
      }
      return outcome;
    };
  }
  const { path } = condition;
  const test = testOf(condition);
  if (isMultiValued(path)) return (properties) => anyOf(valuesAt(path, properties), test);
  const read = readerOf(path);
  return (properties) => test(read(properties));
}

function testOf(condition: Test): ValueTest {
  switch (condition.kind) {
    case 'compare':
      return comparison(condition, condition.operator, condition.value);
    case 'between': {
      const fromLow = comparison(condition, '>=', condition.low);
      const toHigh = comparison(condition, '<=', condition.high);
      return (value) => {
        const [low, high] = [fromLow(value), toHigh(value)];
        return high === true ? low : low && high;
      };
    }
    case 'in':
      if (!condition.negated) return membership(condition, condition.values);
      // As in SQL, even null is outside an empty list, and nothing is known to differ from a null in the list.
      if (condition.values.length === 0) return () => true;
      return condition.values.some(isAbsent) ? never : negation(membership(condition, condition.values));
    case 'like':
    case 'rlike': {
      const { kind, path, pattern } = condition;
      if (pattern === null) return never;
      const matches = matcherOf(kind, pattern);
      const test: ValueTest = (value) => {
        const text = plainOf(value);
        return typeof text === 'string' ? matches(text) : isDate(value) && new Mismatch(path, value, pattern);
      };
      return condition.negated ? negation(test) : test;
    }
    case 'null':
      return condition.negated ? (value) => !isAbsent(value) : isAbsent;
  }
}

function canFail(condition: Condition): boolean {
  if ('conditions' in condition) return condition.conditions.some(canFail);
  if ('pattern' in condition) return true;
  if (!('coerce' in condition && condition.coerce)) return false;
  if (condition.kind === 'in') return condition.values.some((value) => canMismatch('=', value));
  return condition.kind === 'between' || canMismatch(condition.operator, condition.value);
}
