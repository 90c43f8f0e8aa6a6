import { type Constraint, constraintsOf } from '../../../../query/constraints.js';
import { MARKS_STEP } from '../../../../query/marks.js';
import { isMultiValued, readerOf } from '../../../../query/path.js';
import type { Condition, Ordering, Path, Properties } from '../../../../query/syntax.js';
import { leadingDayOf, parseTime } from '../../../../query/time.js';
import { compareValues, Kind, kindOf } from '../../../../query/values.js';

const MOST_PROPERTIES = 32;
/** Longer text is not kept, as a bound would keep it in memory. */
export const LONGEST_TEXT = 100;
/** Bytes sort after all text, and an object after all else. */
const [ABOVE_TEXT, ABOVE_ALL] = [new Uint8Array(), {}];

/** Where the values at one path lie. */
class Range {
  /** How many values are not absent. */
  present = 0;
  #least: unknown;
  #greatest: unknown;
  /** The same by the clock, for as long as every value is ISO text. */
  #earliest = Infinity;
  #latest = -Infinity;
  #areTimes = true;
  #hasDays = false;

  add(value: unknown): void {
    const kind = kindOf(value);
    if (kind === Kind.absent) return;
    if (kind > Kind.text) this.#widen(ABOVE_TEXT, ABOVE_ALL);
    else if (typeof value === 'string' && value.length > LONGEST_TEXT) this.#widen('', ABOVE_TEXT);
    else this.#widen(value, value);
    this.#hasDays ||= leadingDayOf(value) !== undefined;
    if (!this.#areTimes) return;
    const time = parseTime(value);
    if (time === undefined) this.#areTimes = false;
    else [this.#earliest, this.#latest] = [Math.min(this.#earliest, time), Math.max(this.#latest, time)];
  }

  meets({ points = [], intervals }: Constraint): boolean {
    const overlaps = (low: unknown, high: unknown, touchesLow = true, touchesHigh = true): boolean =>
      compareValues(low, this.#greatest) < Number(touchesLow) && compareValues(this.#least, high) < Number(touchesHigh);
    return (
      points.some((point) => overlaps(point, point)) ||
      intervals.some(({ low, high, skipsDays, times }) => {
        if (!overlaps(low.value, high.value, low.inclusive, high.inclusive)) return false;
        if (!this.#areTimes) return true;
        return !skipsDays && (!times || (times.from <= this.#latest + 1 && this.#earliest - 1 <= times.to));
      })
    );
  }

  /** A value that none of them precedes in an order, if one is known. */
  boundIn({ descending, coerce }: Ordering): unknown {
    if (coerce && this.#areTimes) return descending ? this.#latest + 1 : this.#earliest - 1;
    // Such text may sort by its time, among the numbers.
    if (coerce && this.#hasDays) return undefined;
    return descending ? this.#greatest : this.#least;
  }

  #widen(low: unknown, high: unknown): void {
    if (this.present++ === 0) [this.#least, this.#greatest] = [low, high];
    if (compareValues(high, this.#greatest) > 0) this.#greatest = high;
    if (compareValues(low, this.#least) < 0) this.#least = low;
  }
}

/** The ranges of some entries' properties and of some deeper paths, by which most queries pass over them unread. */
export class Summary {
  #entries = 0;
  readonly #properties = new Map<string, Range>();
  readonly #deeper: readonly { text: string; read: (properties: Properties) => unknown; range: Range }[];

  constructor(paths: readonly Path[]) {
    this.#deeper = paths.map((path) => ({ text: path.text, read: readerOf(path), range: new Range() }));
  }

  add(properties: Properties): void {
    this.#entries++;
    for (const name of Object.keys(properties)) {
      let range = this.#properties.get(name);
      if (!range && this.#properties.size < MOST_PROPERTIES) this.#properties.set(name, (range = new Range()));
      range?.add(properties[name]);
    }
    for (const { read, range } of this.#deeper) range.add(read(properties));
  }

  covers(path: Path): boolean {
    return this.#rangeAt(path) !== undefined;
  }

  /** False only if no entry meets the constraint. */
  mayMeet(constraint: Constraint): boolean {
    const range = this.#rangeAt(constraint.path);
    if (!range) return true;
    const seeksAbsent = constraint.points?.some((point) => kindOf(point) === Kind.absent);
    return (seeksAbsent && range.present < this.#entries) || (range.present > 0 && range.meets(constraint));
  }

  /** A value that no entry's precedes in an order, or undefined if none is known. */
  boundIn(ordering: Ordering): unknown {
    const range = this.#rangeAt(ordering.path);
    if (!range?.present || (ordering.nullsFirst && range.present < this.#entries)) return undefined;
    return range.boundIn(ordering);
  }

  #rangeAt({ text, steps }: Path): Range | undefined {
    const deeper = this.#deeper.find((one) => one.text === text);
    if (deeper || steps.length > 1 || steps[0] === MARKS_STEP) return deeper?.range;
    return this.#properties.get(steps[0] as string) ?? (this.#properties.size < MOST_PROPERTIES ? EMPTY : undefined);
  }
}

const EMPTY = new Range();

/** A test that is false only for a summary none of whose entries passes the condition. */
export function summaryTestOf(condition: Condition): (summary: Summary) => boolean {
  if (condition.kind === 'or') {
    const branches = condition.conditions.map(summaryTestOf);
    return (summary) => branches.some((test) => test(summary));
  }
  const parts = condition.kind === 'and' ? condition.conditions : [condition];
  const constraints = [...constraintsOf(parts).values()].filter(({ path }) => !isMultiValued(path));
  const choices = parts.filter(({ kind }) => kind === 'or').map(summaryTestOf);
  return (summary) => constraints.every((one) => summary.mayMeet(one)) && choices.every((test) => test(summary));
}
