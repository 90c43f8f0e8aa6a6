import { isInstant } from './extended-json.js';

const MONTHS = 'january february march april may june july august september october november december'.split(' ');

/** `05/01/2024` is not among them: it is a day in May in some countries, and in January in others. */
const DAYS = [
  /^(?<year>\d{4})[-/.](?<month>\d\d?)[-/.](?<day>\d\d?)(?<time>[T ].*)?$/,
  /^(?<day>\d\d?)\.(?<month>\d\d?)\.(?<year>\d{4}),?(?<time> .*)?$/,
  /^(?<day>\d\d?)[- ](?<month>[a-z]{3,9})[- ](?<year>\d{4}),?(?<time> .*)?$/i,
  /^(?<month>[a-z]{3,9}) (?<day>\d\d?),? (?<year>\d{4}),?(?<time> .*)?$/i,
];
const TIME = /^[T ](?<hour>\d\d?)(?<rest>:[\d:.]+) ?(?:Z|UTC|(?<offset>[+-]\d\d)(?::?(?<minutes>\d\d))?)?$/;

/** A day, perhaps with a time, in a spelling that has one reading. Without an offset it is in UTC. */
export function dateOfCell(text: string): Date | undefined {
  const iso = isInstant(text) ? text : asIso(text);
  return iso !== undefined && isInstant(iso) ? new Date(iso) : undefined;
}

function asIso(text: string): string | undefined {
  const { year, month, day, time } = DAYS.map((form) => form.exec(text)?.groups).find(Boolean) ?? {};
  if (!year || !month || !day) return undefined;
  const number = Number(month) || MONTHS.findIndex((name) => name.startsWith(month.toLowerCase())) + 1;
  const date = `${year}-${twoDigits(number)}-${twoDigits(day)}`;
  if (time === undefined) return date;
  const { hour, rest, offset = '+00', minutes = '00' } = TIME.exec(time)?.groups ?? {};
  return hour && `${date}T${twoDigits(hour)}${rest}${offset}:${minutes}`;
}

const twoDigits = (number: number | string): string => String(number).padStart(2, '0');
