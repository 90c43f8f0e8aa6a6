import { isSafeNumber } from 'lossless-json';
import { kindOf, ValueError } from './values.js';
import { parseJson } from '../../common/exact-json.js';

/** Turns a value that is not null into what the entry holds. */
export type Decoder = (value: unknown) => unknown;

const DAY = /^\d{4}-\d\d-\d\d$/;
const TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(Z|[+-]\d\d(?::?\d\d)?)?$/;

function text(value: unknown): string {
  if (value instanceof Date) return value.toISOString();
  return typeof value === 'object' ? refuse(value, 'text') : String(value as string);
}

function date(value: unknown): Date {
  const time = typeof value === 'string' ? TIME.exec(value) : null;
  let parsed: Date | undefined;
  if (time) parsed = new Date(time[0].replace(' ', 'T').replace(/[+-]\d\d$/, '$&:00') + (time[1] ? '' : 'Z'));
  else if (value instanceof Date || (typeof value === 'string' && DAY.test(value))) parsed = new Date(value);
  const isValid = parsed && !Number.isNaN(parsed.getTime()) && (typeof value !== 'string' || isInMonth(value));
  return isValid ? parsed! : refuse(value, 'a date');
}

/** A Date would take the 30th of February for a day in March. */
function isInMonth(time: string): boolean {
  const day = Number(time.slice(8, 10));
  return day <= 28 || new Date(time.slice(0, 10)).getUTCDate() === day;
}

function json(value: unknown): unknown {
  try {
    return typeof value === 'string' ? parseJson(value) : value;
  } catch {
    return refuse(value, 'JSON');
  }
}

function refuse(value: unknown, wanted: string): never {
  throw new ValueError(`is ${kindOf(value)} that cannot be read as ${wanted} and keep its value`);
}

export const DECODERS = {
  string: text,
  decimal: text,
  'object-id': text,
  number: (value) =>
    typeof value === 'number' || isSafeNumber(text(value)) ? Number(value) : refuse(value, 'a number'),
  bigint: (value) => (/^-?\d+$/.test(text(value)) ? BigInt(value as string) : refuse(value, 'a bigint')),
  boolean: (value) => (value === 0 || value === 1 || typeof value === 'boolean' ? !!value : refuse(value, 'a boolean')),
  date,
  json,
} satisfies Record<string, Decoder>;

export type ColumnType = keyof typeof DECODERS;
