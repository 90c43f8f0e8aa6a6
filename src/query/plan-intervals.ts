import type { Condition, Operator, Path } from './syntax.js';
import { compareValues, Kind, kindOf } from './values.js';

export interface Bound {
  readonly value: unknown;
  readonly inclusive: boolean;
}

export interface Interval {
  readonly low: Bound;
  readonly high: Bound;
}

/** Where the values at a path must lie. It may admit too much, as every candidate is tested again. */
export type Constraint = { readonly path: Path } & (
  { readonly points: readonly unknown[] } | { readonly points?: undefined; readonly intervals: readonly Interval[] }
);

const at = (value: unknown): Bound => ({ value, inclusive: true });
const beside = (value: unknown): Bound => ({ value, inclusive: false });

/** Each `<>` splits an interval, so thousands of them would take quadratic time to intersect. */
const MOST_INTERVALS = 16;

const NO_BYTES = new Uint8Array();
const PRESENT: Interval = { low: beside(null), high: at({}) };
const WHOLE_KIND: Partial<Record<Kind, Interval>> = {
  [Kind.boolean]: { low: at(false), high: at(true) },
  [Kind.numeric]: { low: at(-Infinity), high: at(Infinity) },
  [Kind.text]: { low: at(''), high: beside(NO_BYTES) },
  [Kind.bytes]: { low: at(NO_BYTES), high: beside({}) },
};

/** The tightest constraint on each path that all of these conditions share, by the path's text. */
export function constraintsOf(conditions: readonly Condition[]): Map<string, Constraint> {
  const constraints = new Map<string, Constraint>();
  for (const condition of conditions) {
    const next = constraintOf(condition);
    if (!next) continue;
    const earlier = constraints.get(next.path.text);
    constraints.set(next.path.text, earlier ? narrower(earlier, next) : next);
  }
  return constraints;
}

function constraintOf(condition: Condition): Constraint | undefined {
  if ('conditions' in condition) return undefined;
  const { path } = condition;
  switch (condition.kind) {
    case 'compare':
      return condition.operator === '='
        ? { path, points: [condition.value] }
        : { path, intervals: intervalsOf(condition.operator, condition.value) };
    case 'in':
      return condition.negated ? outside(path, condition.values) : { path, points: condition.values };
    case 'null':
      return condition.negated ? { path, intervals: [PRESENT] } : { path, points: [null] };
    case 'like': {
      // Only ASCII, so that raising the last character gives the end of all texts with that start.
      const start = condition.negated ? undefined : /^[^%_\\\u007f-\uffff]+/.exec(condition.pattern ?? '')?.[0];
      if (start === undefined) return undefined;
      const end = start.slice(0, -1) + String.fromCharCode(start.charCodeAt(start.length - 1) + 1);
      return { path, intervals: [{ low: at(start), high: beside(end) }] };
    }
    default:
      return undefined;
  }
}

function outside(path: Path, values: readonly unknown[]): Constraint | undefined {
  if (values.length === 0) return undefined;
  return values
    .slice(0, MOST_INTERVALS)
    .map((value): Constraint => ({ path, intervals: intervalsOf('<>', value) }))
    .reduce(narrower);
}

function intervalsOf(operator: Exclude<Operator, '='>, value: unknown): Interval[] {
  const whole = WHOLE_KIND[kindOf(value)];
  if (operator === '<>') {
    if (!whole) return [PRESENT];
    return [
      { low: PRESENT.low, high: beside(value) },
      { low: beside(value), high: PRESENT.high },
    ];
  }
  if (!whole) return [];
  const bound = { value, inclusive: operator.endsWith('=') };
  return [operator.startsWith('<') ? { low: whole.low, high: bound } : { low: bound, high: whole.high }];
}

function narrower(a: Constraint, b: Constraint): Constraint {
  if (a.points) return b.points && b.points.length < a.points.length ? b : a;
  if (b.points) return b;
  if (a.intervals.length >= MOST_INTERVALS && b.intervals.length > 1) return a;
  const intervals = a.intervals
    .flatMap((x) => b.intervals.map((y) => ({ low: inner(x.low, y.low, 1), high: inner(x.high, y.high, -1) })))
    .filter(({ low, high }) => compareValues(low.value, high.value) < (low.inclusive && high.inclusive ? 1 : 0));
  return { path: a.path, intervals };
}

function inner(a: Bound, b: Bound, inward: 1 | -1): Bound {
  const order = compareValues(a.value, b.value) * inward;
  return order > 0 || (order === 0 && !a.inclusive) ? a : b;
}
