import { leadingDayOf, parseTime, textAfter, type TimeRange } from '../../../query/time.js';

const MINUTE = 60_000;
const UP_TO_SEPARATOR = '2026-01-31T'.length;
const UP_TO_MINUTE = '2026-01-31T12:00'.length;

/**
 * The offsets that the ISO text in one column of an index has had. Text sorts by its local clock, so a search for a time
 * has to look as far to each side as these reach: not at all if they are all the same.
 */
export class ZoneSpread {
  #least = Infinity;
  #greatest = -Infinity;

  note(value: unknown): void {
    if (leadingDayOf(value) === undefined) return;
    const time = parseTime(value);
    // Text that only begins like a time may lie anywhere among the others.
    const offset = time === undefined ? undefined : clockOf(value as string)! - Math.floor(time / MINUTE) * MINUTE;
    this.#least = Math.min(this.#least, offset ?? -Infinity);
    this.#greatest = Math.max(this.#greatest, offset ?? Infinity);
  }

  /** Where to go on, if neither this value nor those right after it can be a time in the range. */
  leapFrom(value: unknown, { from, to }: TimeRange): string | undefined {
    if (typeof value !== 'string') return undefined;
    const clock = clockOf(value);
    if (clock === undefined) return undefined;
    const isEarly = clock + MINUTE <= from + this.#least;
    if (!isEarly && clock <= to + this.#greatest) return undefined;
    if (value.length < UP_TO_SEPARATOR) return `${value}\0`;
    const start = value.slice(0, UP_TO_SEPARATOR);
    const earliest = (isEarly && new Date(Math.floor(from + this.#least)).toJSON()) || '';
    const isSameDay = leadingDayOf(earliest) === leadingDayOf(value);
    return isSameDay ? start + earliest.slice(UP_TO_SEPARATOR, UP_TO_MINUTE) : textAfter(start);
  }
}

/** The minute that is written in the text, as though that were UTC. */
function clockOf(text: string): number | undefined {
  return parseTime(text.slice(0, UP_TO_MINUTE));
}
