import { Decimal } from '../../query/decimal.js';
import { LEAST_INSTANT, parseTime } from '../../query/time.js';
import { plainOf } from '../../query/typed-values.js';
import type { Row } from '../archive.js';
import { digest } from '../shared/archive-layout.js';
import { type Fields, kindOf, ValueError, wellFormed } from '../shared/values.js';

/** How the rows of a type are sorted into folders. It is fixed with the first of them. */
export interface Partitioning {
  readonly property: string;
  /** Undefined if those had no value to tell by. */
  readonly byDay: boolean | undefined;
  /** The name before the `=` of each folder, which readers show as a column. */
  readonly key: string;
}

/** A day, counted from 1970; the text of another value; or nothing. */
export type PartitionValue = number | string | undefined;

const DAY = 86_400_000;
const [YEAR_1, YEAR_10000] = [Date.parse('0001-01-01'), Date.parse('+010000-01-01')];
/** What Hive and its followers read as null. */
const NO_VALUE = '__HIVE_DEFAULT_PARTITION__';
/** Text that a reader would take for null, unless its first character is escaped. */
const READS_AS_NULL = new RegExp(`^(null|${NO_VALUE})$`, 'i');
/** With a key, it stays below the 255 bytes that file systems allow. */
const LONGEST_VALUE = 150;
const LONGEST_KEY = 64;
const LONGEST_TYPE = 100;

/** The value of a property, or at a path with dots. */
export function valueAt(properties: Fields, path: string): unknown {
  if (Object.hasOwn(properties, path)) return properties[path];
  const member = (owner: unknown, name: string): unknown =>
    typeof owner === 'object' && owner !== null && Object.hasOwn(owner, name) ? (owner as Fields)[name] : undefined;
  return path.split('.').reduce(member, properties);
}

/** The day in UTC of a Date, of ISO 8601 text, or of a number that is large enough for milliseconds since 1970. */
export function dayOf(value: unknown): number | undefined {
  const isInstant = (typeof value === 'number' || typeof value === 'bigint') && value >= LEAST_INSTANT;
  const time = isInstant || value instanceof Date ? Number(value) : parseTime(value);
  return time !== undefined && time >= YEAR_1 && time < YEAR_10000 ? Math.floor(time / DAY) : undefined;
}

/** @throws ValueError */
export function partitionValueOf(properties: Fields, property: string): PartitionValue {
  const value = plainOf(valueAt(properties, property));
  const day = dayOf(value);
  if (day !== undefined || value == null || value === '' || value instanceof Date) return day;
  try {
    if (typeof value === 'string') return wellFormed(value);
    if (value instanceof Decimal) return String(value);
    if (typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean') return String(value);
    throw new ValueError(`is ${kindOf(value)}, which cannot name a folder of partition-by`);
  } catch (error) {
    throw ValueError.under(property, error);
  }
}

/** `values` has one for each row, so that a stray one does not decide. */
export function partitioningFor(property: string, values: readonly PartitionValue[]): Partitioning {
  const present = values.filter((value) => value !== undefined);
  const days = present.filter((value) => typeof value === 'number');
  const byDay = present.length > 0 ? 2 * days.length >= present.length : undefined;
  // Readers do not decode keys, and pyarrow skips a folder that starts with `_`.
  const stem = property
    .replace(/\W/g, '_')
    .replace(/^(?![a-z])/i, 'p')
    .slice(0, LONGEST_KEY);
  return { property, byDay, key: byDay ? `${stem}_day` : stem };
}

/** Among values that are no times, a large number is an account or a code, and keeps its digits. */
export function valueUnder({ property, byDay }: Partitioning, value: PartitionValue, row: Row): PartitionValue {
  if (byDay !== false || typeof value !== 'number') return value;
  const given = plainOf(valueAt(row.properties, property));
  return typeof given === 'number' || typeof given === 'bigint' ? String(given) : value;
}

export function partitionFolder({ key, byDay }: Partitioning, value: PartitionValue): string {
  if (typeof value === 'number') return `${key}=${new Date(value * DAY).toISOString().slice(0, 10)}`;
  if (value === undefined || byDay) return `${key}=${NO_VALUE}`;
  const escaped = encodeURIComponent(value).replace(
    READS_AS_NULL.test(value) ? /^./ : /[!'()*]|\.$/g,
    (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`,
  );
  return `${key}=${escaped.length > LONGEST_VALUE ? withDigest(value, LONGEST_TYPE) : escaped}`;
}

/** A name that every file system and every reader's pattern takes as it is. */
export function typeFolder(typeName: string): string {
  const isPlain = /^[a-z\d]([\w.-]*\w)?$/i.test(typeName) && typeName.length <= LONGEST_TYPE;
  return isPlain ? typeName : withDigest(typeName, LONGEST_TYPE);
}

function withDigest(text: string, length: number): string {
  const plain = text.slice(0, length).replace(/\W/g, '_');
  return `${plain.replace(/^_/, 'x')}_${digest(text)}`;
}
