import { compareValues, Kind, kindOf } from './values.js';

const ISO_TIME =
  /^(\d{4})-(\d\d)-(\d\d)(?:[T ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)?(?: ?(?:Z|([+-])([01]\d|2[0-3])(?::?([0-5]\d))?))?)?$/i;
/** The grid's `scan.lua` has the same rule. */
const LEADING_DAY = /^\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01])/;

const DAY = 86_400_000;
/** The calendar repeats after 400 years. */
const CYCLE = 146_097 * DAY;
const YEAR_0 = Date.parse('0000-01-01');
const YEAR_10000 = Date.parse('+010000-01-01');

/** A smaller number is far more often a count or a key than milliseconds since 1970. */
export const LEAST_INSTANT = 1e11;

/** From `low`, up to but without `high`. */
export type Span<T> = readonly [low: T, high: T];

/** In milliseconds since 1970. Both ends count. */
export interface TimeRange {
  readonly from: number;
  readonly to: number;
}

/** Where all ISO times lie in the order of text. */
export const ALL_TIME_TEXT: Span<string> = ['0', ':'];

/** The milliseconds since 1970 of ISO 8601 text, which is in UTC unless it has an offset. Undefined for any other value. */
export function parseTime(value: unknown): number | undefined {
  if (typeof value !== 'string' || value[4] !== '-') return undefined;
  const match = ISO_TIME.exec(value);
  if (!match) return undefined;
  const [, year, month, day, hours = 0, minutes = 0, seconds = 0, fraction = '', sign, zoneHours = 0, zoneMinutes = 0] =
    match;
  // Date.UTC would take the years below 100 for 1900 and on.
  const midnight = Date.UTC(+year! + 400, +month! - 1, +day!);
  if (!LEADING_DAY.test(value) || (+day! > 28 && midnight >= Date.UTC(+year! + 400, +month!))) return undefined;
  const offset = (sign === '-' ? -1 : 1) * (+zoneHours * 60 + +zoneMinutes);
  const clock = ((+hours * 60 + +minutes - offset) * 60 + +seconds) * 1000 + +fraction.slice(0, 3).padEnd(3, '0');
  const whole = midnight - CYCLE + clock;
  const rest = fraction.length > 3 ? Number(`0.${fraction.slice(3)}`) : 0;
  if (rest === 0) return whole;
  // Rounding must not make it a whole millisecond, or 23:59:59.9999999 would be the next day.
  const margin = Math.max(1, Math.abs(whole)) * Number.EPSILON;
  return whole + Math.min(Math.max(rest, margin), 1 - margin);
}

/** What a value has in common with its other spellings: ISO text gives its milliseconds, and all else is itself. */
export function timeOrValue(value: unknown): unknown {
  return parseTime(value) ?? value;
}

/** The digits of ISO text beyond the millisecond, which a number is too coarse to hold. */
export function finerDigitsOf(value: unknown): string {
  return (typeof value === 'string' && /[.,]\d{3}(\d*[1-9])/.exec(value)?.[1]) || '';
}

/** As `compareValues`, but ISO text is among the numbers, at its time. `x` and `y` are what `timeOrValue` gives. */
export function compareInTime(a: unknown, b: unknown, x = timeOrValue(a), y = timeOrValue(b)): number {
  const order = compareValues(x, y);
  const areFineTexts = order === 0 && x !== a && y !== b && typeof x === 'number' && !Number.isInteger(x);
  return areFineTexts ? compareValues(finerDigitsOf(a), finerDigitsOf(b)) : order;
}

/** The time that an equality with this operand seeks in every spelling, if it is one. */
export function soughtTimeOf(operand: unknown): number | undefined {
  if (kindOf(operand) !== Kind.numeric) return parseTime(operand);
  const time = Number(operand);
  const isTime = Math.abs(time) >= LEAST_INSTANT && time > YEAR_0 - DAY && time < YEAR_10000 + DAY;
  return (isTime && compareValues(operand, time) === 0) || operand instanceof Date ? time : undefined;
}

/** Where the spellings of a time lie in the order of text, as no offset reaches a day. Earlier times start no later. */
export function textSpanOf(time: number): Span<string> {
  return [dayAt(time - DAY), dayAt(time + 2 * DAY)];
}

/** The day that text begins with, such as `2026-01-31`, whatever follows. */
export function leadingDayOf(value: unknown): string | undefined {
  return typeof value === 'string' && value[4] === '-' && LEADING_DAY.test(value) ? value.slice(0, 10) : undefined;
}

/** The least text that comes after all that start with this ASCII. */
export function textAfter(start: string): string {
  return start.slice(0, -1) + String.fromCharCode(start.charCodeAt(start.length - 1) + 1);
}

function dayAt(time: number): string {
  if (time < YEAR_0) return ALL_TIME_TEXT[0];
  return time < YEAR_10000 ? new Date(Math.floor(time)).toISOString().slice(0, 10) : ALL_TIME_TEXT[1];
}
