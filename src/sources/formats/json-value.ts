import { isUtf8 } from 'node:buffer';
import { SpaceUnitError, messageOf } from '../../common/errors.js';
import { parseJson } from '../../common/exact-json.js';
import type { Properties } from '../../query/syntax.js';
import { NOT_UTF8 } from './records.js';

/** The object that a record's JSON stands for, or undefined for a blank record. Throws what is wrong with any other. */
export function parseRecord(json: string | Uint8Array): Properties | undefined {
  // Trimming also removes a byte order mark.
  const text = (typeof json === 'string' ? json : textOf(json)).trim();
  if (text === '') return undefined;
  if (!text.startsWith('{')) throw new SpaceUnitError(NOT_AN_OBJECT);
  return parseData(text) as Properties;
}

export const NOT_AN_OBJECT = 'not a JSON object: a record is one whole {…}';

function textOf(bytes: Uint8Array): string {
  const text = (Buffer.isBuffer(bytes) ? bytes : Buffer.from(bytes)).toString();
  if (text.includes('\0') || (text.includes('\uFFFD') && !isUtf8(bytes))) throw new SpaceUnitError(NOT_UTF8);
  return text;
}

const INSTANT = /^((?:\d{4}|[+-]\d{6})-\d\d-\d\d)(?:T\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d))?$/;

/** Reads users' JSON. An integer beyond 2^53 becomes a bigint, and `{"$date": "2024-05-01T12:00:00Z"}` a Date. */
export function parseData(text: string): unknown {
  try {
    const value = parseJson(text);
    return text.includes('"$date"') ? withDates(value) : value;
  } catch (error) {
    if (error instanceof RangeError) throw new SpaceUnitError('the JSON nests too deeply');
    // The native message quotes the text, which may hold a secret.
    throw new SpaceUnitError(`not valid JSON: ${messageOf(error).replace(/, (\.\.\.)?".* is not valid JSON$/s, '')}`);
  }
}

function withDates(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(withDates);
  const members = Object.entries(value as Record<string, unknown>);
  const { $date } = value as { $date?: unknown };
  if (members.length === 1 && typeof $date === 'string' && isInstant($date)) return new Date($date);
  return Object.fromEntries(members.map(([name, member]) => [name, withDates(member)]));
}

/** `Date` alone would take 30 February for a day in March. */
export function isInstant(text: string): boolean {
  const day = INSTANT.exec(text)?.[1];
  return day !== undefined && !Number.isNaN(Date.parse(text)) && new Date(day).toISOString().startsWith(day);
}
