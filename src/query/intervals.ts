import type { Span, TimeRange } from './time.js';
import { compareValues, Kind } from './values.js';

export interface Bound {
  readonly value: unknown;
  readonly inclusive: boolean;
}

/** A stretch of an index, whose order is that of `compareValues`. */
export interface Interval {
  readonly low: Bound;
  readonly high: Bound;
  /** It is there for other spellings of a time, or for values that cannot be compared, and is most often empty. */
  readonly auxiliary?: boolean | undefined;
  /** Text that begins with a day is not wanted, and a scan passes over each such day. */
  readonly skipsDays?: boolean | undefined;
  /** ISO text of any other time is not wanted, and a scan may pass over it. */
  readonly times?: TimeRange | undefined;
}

export const inclusive = (value: unknown): Bound => ({ value, inclusive: true });
export const exclusive = (value: unknown): Bound => ({ value, inclusive: false });

const NO_BYTES = new Uint8Array();

export const EVERY_VALUE: Interval = { low: inclusive(null), high: inclusive({}) };
export const PRESENT: Interval = { low: exclusive(null), high: inclusive({}) };
export const WHOLE_KIND = {
  [Kind.boolean]: { low: inclusive(false), high: inclusive(true) },
  [Kind.numeric]: { low: inclusive(-Infinity), high: inclusive(Infinity) },
  [Kind.text]: { low: inclusive(''), high: exclusive(NO_BYTES) },
  [Kind.bytes]: { low: inclusive(NO_BYTES), high: exclusive({}) },
} as const satisfies Partial<Record<Kind, Interval>>;

export function intervalOf([low, high]: Span<unknown>): Interval {
  return { low: inclusive(low), high: exclusive(high) };
}

/** The bound of what lies on the other side. */
export function opposite({ value, inclusive }: Bound): Bound {
  return { value, inclusive: !inclusive };
}

export function hasRoom({ low, high }: Interval): boolean {
  return compareValues(low.value, high.value) < (low.inclusive && high.inclusive ? 1 : 0);
}

/** If each list is ascending and without overlap, so is the result. */
export function intersection(a: readonly Interval[], b: readonly Interval[]): Interval[] {
  const shared: Interval[] = [];
  for (const x of a) {
    for (const y of b) {
      const [low, high] = [inner(x.low, y.low, 1), inner(x.high, y.high, -1)];
      const [auxiliary, skipsDays] = [x.auxiliary || y.auxiliary, x.skipsDays || y.skipsDays];
      const interval = { low, high, auxiliary, skipsDays, times: skipsDays ? undefined : overlap(x.times, y.times) };
      if (!hasRoom(interval)) continue;
      const last = shared.at(-1);
      if (last && continues(last, interval)) shared[shared.length - 1] = { ...last, high };
      else shared.push(interval);
    }
  }
  return shared;
}

function overlap(a: TimeRange | undefined, b: TimeRange | undefined): TimeRange | undefined {
  return a && b ? { from: Math.max(a.from, b.from), to: Math.min(a.to, b.to) } : (a ?? b);
}

/** Joining such neighbours keeps many bounds on one path from making as many intervals. */
function continues(a: Interval, b: Interval): boolean {
  const touches = a.high.inclusive !== b.low.inclusive && compareValues(a.high.value, b.low.value) === 0;
  return touches && !a.auxiliary === !b.auxiliary && !a.skipsDays === !b.skipsDays && a.times === b.times;
}

function inner(a: Bound, b: Bound, inward: 1 | -1): Bound {
  const order = compareValues(a.value, b.value) * inward;
  return order > 0 || (order === 0 && !a.inclusive) ? a : b;
}
