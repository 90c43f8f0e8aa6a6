// The text forms that INSERT JSON takes. Each function gives undefined where Cassandra would refuse the text or round it.
import { isIPv4, isIPv6 } from 'node:net';
import { fixedWidthOf, longOf, varintOf } from './numbers.js';

/** A time that only the server can place, as it depends on the server's own time zone or on its names for zones. */
export class ServerTime {
  static readonly MARKER = '(timestamp)fromJson(?)';
  readonly json: string;

  constructor(text: string) {
    this.json = JSON.stringify(text);
  }
}

export function parameterOf(value: unknown): unknown {
  return value instanceof ServerTime ? value.json : value;
}

const DAY = 86_400_000;
const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d{1,9}))?$/i;
const TIME_OF_DAY = /^(\d\d?):(\d\d?):(\d\d?)(?:\.(\d{1,9}))?$/;
const TIMESTAMP = /^(\d{4})-(\d\d?)-(\d\d?)(?:[T ](\d\d?):(\d\d?)(?::(\d\d?))?(?:\.(\d{1,3})0{0,6})?)?(?![\d.:])(.*)$/;
const OFFSET = /^ ?(?:Z|UTC|GMT|([+-])(0\d|1[0-8])(?::?([0-5]\d))?)$/;
const ZONE_NAME = /^ ?[a-z][\w/+:-]{1,40}$/i;

export function parseInteger(text: string): bigint | undefined {
  return /^[+-]?\d+$/.test(text) ? BigInt(text) : undefined;
}

/** It keeps the scale, so `1.50` stays `1.50`. */
export function parseDecimal(text: string): Buffer | undefined {
  const [, sign, whole, fraction = '', exponent = 0] = DECIMAL.exec(text) ?? [];
  if (sign === undefined) return undefined;
  const bytes = varintOf(BigInt(`${sign}${whole}${fraction}`), 4);
  bytes.writeInt32BE(fraction.length - Number(exponent));
  return bytes;
}

/** The nearest number that `round` allows, if that gives back every digit of the text. */
export function parseFloating(text: string, round: (value: number) => number): number | undefined {
  if (/^(NaN|[+-]?Infinity)$/.test(text)) return Number(text);
  const digits = significantDigitsOf(text);
  const nearest = round(Number(text));
  if (digits === undefined || digits.length > 100 || !Number.isFinite(nearest)) return undefined;
  const forms = [nearest.toExponential(), nearest.toExponential(Math.max(digits.length - 1, 0))];
  return forms.some((form) => Number(form) === Number(text) && significantDigitsOf(form) === digits)
    ? nearest
    : undefined;
}

function significantDigitsOf(text: string): string | undefined {
  const [, , whole, fraction = ''] = DECIMAL.exec(text) ?? [];
  if (whole === undefined) return undefined;
  const digits = `${whole}${fraction}`.replace(/^0+/, '');
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  return digits.slice(0, end);
}

/** A date and time. The word `now` is left out, as an entry that is sent twice would get two values. */
export function parseTimestamp(text: string): Buffer | ServerTime | undefined {
  const [, year, month, day, hour = 0, minute = 0, second = 0, fraction = '', zone] = TIMESTAMP.exec(text) ?? [];
  if (zone === undefined) return undefined;
  const midnight = midnightOf(Number(year), Number(month), Number(day));
  const seconds = secondsOf(Number(hour), Number(minute), Number(second));
  if (midnight === undefined || seconds === undefined) return undefined;
  const offset = OFFSET.exec(zone);
  if (!offset) return zone === '' || ZONE_NAME.test(zone) ? new ServerTime(text) : undefined;
  const [, sign, hours = 0, minutes = 0] = offset;
  const ahead = (sign === '-' ? -60 : 60) * (60 * Number(hours) + Number(minutes));
  return longOf(midnight + 1000 * (seconds - ahead) + Number(fraction.padEnd(3, '0')));
}

/**
 * Digits alone count days, with 1970 at 2^31. They are held to the range of a Date, since `20240501` would otherwise
 * be stored as a day almost six million years ago.
 */
export function parseDay(text: string): Date | undefined {
  const [, year, month, day] = /^(\d{4}|-\d{4,6}|\+\d{5,6})-(\d\d)-(\d\d)$/.exec(text) ?? [];
  const time = /^\d+$/.test(text)
    ? (Number(text) - 2 ** 31) * DAY
    : midnightOf(Number(year), Number(month), Number(day));
  return time === undefined ? undefined : new Date(time);
}

/** Nanoseconds since midnight. */
export function parseTimeOfDay(text: string): Buffer | undefined {
  if (/^\d+$/.test(text)) return Number(text) < DAY * 1e6 ? fixedWidthOf(BigInt(text), 8) : undefined;
  const [, hour, minute, second, fraction = ''] = TIME_OF_DAY.exec(text) ?? [];
  const seconds = secondsOf(Number(hour), Number(minute), Number(second));
  return seconds === undefined ? undefined : longOf(seconds * 1e9 + Number(fraction.padEnd(9, '0')));
}

function midnightOf(year: number, month: number, day: number): number | undefined {
  const date = new Date(0);
  date.setUTCFullYear(year, month - 1, day);
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() : undefined;
}

function secondsOf(hour: number, minute: number, second: number): number | undefined {
  return hour < 24 && minute < 60 && second < 60 ? 3600 * hour + 60 * minute + second : undefined;
}

/** An address alone. Cassandra would also look up a host name, and store the answer in its place. */
export function parseAddress(text: string): Buffer | undefined {
  if (isIPv4(text)) return Buffer.from(text.split('.').map(Number));
  const url = isIPv6(text) ? URL.parse(`http://[${text}]`) : null;
  if (!url) return undefined;
  const [head = '', tail = ''] = url.hostname
    .slice(1, -1)
    .split('::')
    .map((groups) => groups.replace(/(\w+):?/g, (_, group: string) => group.padStart(4, '0')));
  // Cassandra keeps an IPv4 address that is mapped into IPv6 as its four bytes.
  return Buffer.from((head + tail.padStart(32 - head.length, '0')).replace(/^0{20}ffff/, ''), 'hex');
}

export function parseBytes(text: string): Buffer | undefined {
  return text.length % 2 === 0 && /^0x[\da-fA-F]*$/.test(text) ? Buffer.from(text.slice(2), 'hex') : undefined;
}
