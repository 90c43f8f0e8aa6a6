import { LEAST_INSTANT, parseTime } from '../../query/time.js';
import { kindOf, ValueError } from '../shared/values.js';
import type { TimeBucket } from './options.js';
import { converterFor, type CqlType, nameOf } from './values.js';

/** How much of a time's ISO 8601 text names its bucket. */
const LENGTHS = { MINUTE: 16, HOUR: 13, DAY: 10, MONTH: 7 };
const START = '0000-01-01T00:00:00Z';
const [YEAR_0, YEAR_10000] = [Date.parse(START), Date.parse('+010000-01-01')];

const TIMEUUID = /^([\da-f]{8})-([\da-f]{4})-1([\da-f]{3})-/i;
/** A timeuuid counts tenths of a microsecond from 15 October 1582. */
const TIMEUUID_EPOCH = Date.UTC(1582, 9, 15);

/** The milliseconds since 1970 of a time property. They have a fraction where text has finer digits. */
export function timeOf(value: unknown): number {
  if (value == null) throw new ValueError("is missing, and gives the table's time bucket");
  const isNumber = typeof value === 'number' || typeof value === 'bigint';
  // Seconds since 1970 would all fall in its first weeks.
  if (isNumber && value < LEAST_INSTANT)
    throw new ValueError(`is ${kindOf(value)}, too small for milliseconds since 1970`);
  const time = isNumber || value instanceof Date ? Number(value) : (parseTime(value) ?? timeOfUuid(value));
  if (time >= YEAR_0 && time < YEAR_10000) return time;
  throw new ValueError(
    `is ${kindOf(value)}, and not a time from the years 0 to 9999 as a Date, ISO 8601 text or milliseconds`,
  );
}

function timeOfUuid(value: unknown): number {
  const [, low, middle, high] = (typeof value === 'string' && TIMEUUID.exec(value)) || [];
  return low ? TIMEUUID_EPOCH + Number(BigInt(`0x${high}${middle}${low}`) / 10_000n) : NaN;
}

/** A time property as a timestamp, or undefined if that would not keep all of it. */
export function exactTimeOf(value: unknown): Date | undefined {
  const time = timeOf(value);
  return Number.isInteger(time) && !(typeof value === 'string' && TIMEUUID.test(value)) ? new Date(time) : undefined;
}

/** The type that a handler gives a bucket's column. */
export function bucketTypeFor(bucket: TimeBucket): 'date' | 'timestamp' {
  return LENGTHS[bucket] > LENGTHS.DAY ? 'timestamp' : 'date';
}

/** Encodes the bucket of a time, in UTC. It is undefined for a type that cannot tell such buckets apart. */
export function bucketEncoderFor(type: CqlType, bucket: TimeBucket): ((time: number) => unknown) | undefined {
  const convert = converterFor(type, false);
  const name = nameOf(type);
  const labelOf = (time: number): string => new Date(Math.floor(time)).toISOString().slice(0, LENGTHS[bucket]);
  if (name === 'text' || name === 'ascii') return labelOf;
  if (name === 'timestamp' || name === bucketTypeFor(bucket)) {
    return (time) => convert(new Date(labelOf(time) + START.slice(LENGTHS[bucket])));
  }
  // An int ends at 2147483647, which is short of the digits of a minute, and of an hour from the year 2148.
  if (name === 'bigint' || name === 'varint' || (name === 'int' && bucket !== 'MINUTE')) {
    return (time) => convert(Number(labelOf(time).replace(/\D/g, '')));
  }
  return undefined;
}
