import { isDate, isPlainText } from './comparison.js';
import {
  inclusive,
  exclusive,
  type Bound,
  hasRoom,
  intersection,
  type Interval,
  intervalOf,
  opposite,
  PRESENT,
  WHOLE_KIND,
} from './intervals.js';
import type { Condition, Operator, Path } from './syntax.js';
import { parseTime, soughtTimeOf, textAfter, textSpanOf } from './time.js';
import { Kind, kindOf } from './values.js';

/**
 * Where the values at a path must lie, to match or to be a mismatch: at one of the points, or in one of the intervals.
 * It may admit too much, as every candidate is tested again.
 */
export interface Constraint {
  readonly path: Path;
  /** Only an equality has them. */
  readonly points?: readonly unknown[];
  /** Ascending, and without overlap. */
  readonly intervals: readonly Interval[];
  /** Whether every match is at one of the points. */
  readonly isPinned?: boolean;
}

/** Each `<>` splits an interval, so thousands of them would take quadratic time to intersect. */
const MOST_INTERVALS = 16;

const { [Kind.numeric]: NUMBERS, [Kind.text]: TEXT } = WHOLE_KIND;

const auxiliary = (low: Bound, high: Bound, skipsDays = false): Interval => ({ low, high, auxiliary: true, skipsDays });

function spelling(low: Bound, high: Bound, from: number, to: number): Interval {
  return { low, high, auxiliary: true, times: { from, to } };
}

/** Dates have the keys of numbers. */
const DATES = auxiliary(NUMBERS.low, NUMBERS.high);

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

/** Undefined if any value may pass. */
export function constraintOf(condition: Condition): Constraint | undefined {
  if ('conditions' in condition) return undefined;
  const { path } = condition;
  switch (condition.kind) {
    case 'compare': {
      const { operator, value, coerce } = condition;
      if (operator === '=') return among(path, [value], coerce);
      if (operator === '<>') return outside(path, [value]);
      return { path, intervals: coerce ? coercedRange(operator, value) : range(operator, value) };
    }
    case 'in':
      return condition.negated ? outside(path, condition.values) : among(path, condition.values, condition.coerce);
    case 'null':
      return condition.negated ? { path, intervals: [PRESENT] } : among(path, [null], false);
    case 'like': {
      // Only ASCII, so that raising the last character gives the end of all texts with that start.
      const start = condition.negated ? undefined : /^[^%_\\\u007f-\uffff]+/.exec(condition.pattern ?? '')?.[0];
      return start === undefined ? undefined : { path, intervals: [DATES, intervalOf([start, textAfter(start)])] };
    }
    default:
      return undefined;
  }
}

function among(path: Path, values: readonly unknown[], coerce: boolean | undefined): Constraint {
  if (!coerce) return { path, points: values, intervals: [], isPinned: true };
  const dates = values.some(isPlainText) ? [DATES] : [];
  const times = values.map(soughtTimeOf).filter((time) => time !== undefined);
  if (times.length === 0) return { path, points: values, intervals: dates, isPinned: true };
  const points = values.map((value) => parseTime(value) ?? value);
  const spellings = spellingsOf(times);
  return { path, points, intervals: [...dates, ...(values.some(isDate) ? withPlainText(spellings) : spellings)] };
}

/** The stretches of text that hold every spelling of these times. */
function spellingsOf(times: readonly number[]): Interval[] {
  const spans: { low: string; high: string; from: number; to: number }[] = [];
  for (const time of times.toSorted((a, b) => a - b)) {
    const [low, high] = textSpanOf(time);
    const last = spans.at(-1);
    if (last && low <= last.high) [last.high, last.to] = [high, time];
    else spans.push({ low, high, from: time, to: time });
  }
  return spans.map(({ low, high, from, to }) => spelling(inclusive(low), exclusive(high), from, to)).filter(hasRoom);
}

/** Adds the text around these intervals that does not begin with a day. */
function withPlainText(intervals: readonly Interval[]): Interval[] {
  const gapBefore = (place: number): Interval => {
    const [before, after] = [intervals[place - 1], intervals[place]];
    return auxiliary(before ? opposite(before.high) : TEXT.low, after ? opposite(after.low) : TEXT.high, true);
  };
  return [...intervals.flatMap((interval, place) => [gapBefore(place), interval]), gapBefore(intervals.length)];
}

function outside(path: Path, values: readonly unknown[]): Constraint | undefined {
  if (values.length === 0) return undefined;
  return values
    .slice(0, MOST_INTERVALS)
    .map((value): Constraint => {
      const around = [
        { low: PRESENT.low, high: exclusive(value) },
        { low: exclusive(value), high: PRESENT.high },
      ];
      return { path, intervals: wholeKindOf(value) ? around : [PRESENT] };
    })
    .reduce(narrower);
}

function range(operator: Operator, value: unknown): Interval[] {
  const whole = wholeKindOf(value);
  if (!whole) return [];
  const bound = { value, inclusive: operator.endsWith('=') };
  return [operator.startsWith('<') ? { low: whole.low, high: bound } : { low: bound, high: whole.high }];
}

/** The range within the operand's kind, the text that can spell a time in it, and the kinds that are a mismatch. */
function coercedRange(operator: Operator, operand: unknown): Interval[] {
  if (kindOf(operand) === Kind.absent) return [];
  const bound = parseTime(operand) ?? operand;
  const whole = wholeKindOf(bound);
  if (!whole) return [auxiliary(PRESENT.low, PRESENT.high)];
  const start = whole === WHOLE_KIND[Kind.boolean] ? [] : [auxiliary(PRESENT.low, opposite(whole.low))];
  start.push(...range(operator, bound));
  if (whole !== NUMBERS) return [...start, auxiliary(opposite(whole.high), PRESENT.high)];

  const time = Number(bound);
  const [low, high] = textSpanOf(time);
  // Text that is no time compares with text as text, and is a mismatch for a number or a Date.
  const isText = typeof operand === 'string';
  if (operator.startsWith('<')) {
    const beyond = isText
      ? auxiliary(opposite(TEXT.high), PRESENT.high)
      : auxiliary(inclusive(high), PRESENT.high, true);
    return [...start, spelling(TEXT.low, exclusive(high), -Infinity, time), beyond];
  }
  return [
    ...start,
    ...(isText ? [] : [auxiliary(TEXT.low, exclusive(low), true)]),
    spelling(inclusive(low), PRESENT.high, time, Infinity),
  ];
}

function wholeKindOf(value: unknown): Interval | undefined {
  const kind = kindOf(value);
  return kind === Kind.absent || kind === Kind.other ? undefined : WHOLE_KIND[kind];
}

function narrower(a: Constraint, b: Constraint): Constraint {
  if (a.points) return b.points && b.points.length < a.points.length ? b : a;
  if (b.points) return b;
  const isTooFine = a.intervals.length >= MOST_INTERVALS && b.intervals.filter((one) => !one.auxiliary).length > 1;
  return isTooFine ? a : { path: a.path, intervals: intersection(a.intervals, b.intervals) };
}
