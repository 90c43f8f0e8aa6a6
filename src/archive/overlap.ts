import { isDeepStrictEqual } from 'node:util';
import { isMultiValued, pathOfProperty } from '../query/path.js';
import { predicateOf } from '../query/predicate.js';
import type { Condition, Path } from '../query/syntax.js';

/** What a template selects. */
export interface Scope {
  /** The names of its type's ancestors, and last its own. */
  readonly lineage: readonly string[];
  readonly condition: Condition;
}

export const SPLIT_REMEDY =
  'Give them conditions that exclude each other, or give one container both handlers, as in archive-handler="a, b".';

/** An archive is a location, or else a handler. */
export function areSameArchives(a: readonly unknown[], b: readonly unknown[]): boolean {
  return a.every((one) => b.includes(one)) && b.every((one) => a.includes(one));
}

/** Why two containers with different archives cannot both run, unless no entry can match both templates. */
export function splitBetween(names: readonly [string, string], a: Scope, b: Scope): string | undefined {
  const narrower = [a, b].find(({ lineage }) => [a, b].every((scope) => lineage.includes(scope.lineage.at(-1)!)));
  if (!narrower || areDisjoint(a.condition, b.condition)) return undefined;
  const both = `the archive containers "${names[0]}" and "${names[1]}"`;
  return `one ${narrower.lineage.at(-1)} can match ${both}, so each of their archives would get only some of the entries`;
}

type Test = Extract<Condition, { path: Path }>;

const VALUE = pathOfProperty('value');

/** Whether it is certain that no entry meets both conditions, because they contradict each other on one property. */
function areDisjoint(a: Condition, b: Condition): boolean {
  if (a.kind === 'or') return a.conditions.every((branch) => areDisjoint(branch, b));
  if (b.kind === 'or') return areDisjoint(b, a);
  if ('conditions' in a) {
    // Each branch of an OR in `b` may be ruled out by another part of `a`.
    const choices = 'conditions' in b ? b.conditions.filter(({ kind }) => kind === 'or') : [];
    return a.conditions.some((part) => areDisjoint(part, b)) || choices.some((choice) => areDisjoint(choice, a));
  }
  if ('conditions' in b) return areDisjoint(b, a);
  return a.path.text === b.path.text && !isMultiValued(a.path) && (excludes(a, b) || excludes(b, a));
}

function excludes(a: Test, b: Test): boolean {
  const values = valuesAllowedBy(a);
  if (values) return !values.some((value) => passes(b, value));
  if (a.kind === 'compare' && b.kind === 'compare') {
    const areOpposed = ['<', '<='].includes(a.operator) && ['>', '>='].includes(b.operator);
    return areOpposed && !(passes(a, b.value) && passes(b, a.value));
  }
  return 'negated' in a && isDeepStrictEqual({ ...a, negated: !a.negated }, { ...b });
}

function valuesAllowedBy(test: Test): readonly unknown[] | undefined {
  if (test.kind === 'compare') return test.operator === '=' ? [test.value] : undefined;
  if (test.kind === 'in') return test.negated ? undefined : test.values;
  return test.kind === 'null' && !test.negated ? [null] : undefined;
}

function passes(test: Test, value: unknown): boolean {
  return predicateOf({ ...test, path: VALUE })({ value });
}
