import { compareNumbers, Decimal, partsOf, simplest } from '../../../query/decimal.js';
import { type EntryId, textOfId } from '../../../query/ids.js';
import type { KeyRange } from '../../../query/plan.js';
import { plainOf } from '../../../query/typed-values.js';
import { keyOf, Kind, kindOf } from '../../../query/values.js';

/** The ends of a lexicographic range, as ZRANGEBYLEX takes them. Members that go on with a day after `skipDaysAfter` are not wanted. */
export type LexRange = [min: string, max: string, skipDaysAfter?: string];

/** Sorts after whatever can follow a whole value. */
export const BEYOND = '~';

// oxlint-disable-next-line no-control-regex
const SPECIAL = /[\0-\x04\ud800-\udfff]/g;
// oxlint-disable-next-line no-control-regex
const ESCAPED = /\x04\d|[\u{1d800}-\u{1dfff}]/gu;
const bits = Buffer.alloc(8);

/** Text whose UTF-8 bytes sort as `compareValues` sorts the values. Another value's begins with it only before `BEYOND`. */
export function sortKeyOf(value: unknown): string {
  const kind = kindOf(value);
  switch (kind) {
    case Kind.boolean:
      return value ? '11' : '10';
    case Kind.numeric:
      return `2${ofNumber(value instanceof Decimal ? simplest(value) : value)}`;
    case Kind.text:
      return `3${escaped(plainOf(value) as string)}\x01`;
    case Kind.bytes:
      return `4${Buffer.from(plainOf(value) as Uint8Array).toString('hex')}\x01`;
    default:
      return String(kind);
  }
}

/** Keeps the order of text, frees the separators \1 to \3, and makes a lone surrogate fit for UTF-8. */
export function escaped(text: string): string {
  if (text.search(SPECIAL) < 0) return text;
  return text.replace(SPECIAL, (unit) => {
    const code = unit.charCodeAt(0);
    return code <= 4 ? `\x04${code}` : String.fromCodePoint(code + 0x10000);
  });
}

export function unescaped(text: string): string {
  return text.replace(ESCAPED, (sign) =>
    String.fromCharCode(sign[0] === '\x04' ? Number(sign[1]) : sign.codePointAt(0)! - 0x10000),
  );
}

export function idKeyOf(id: EntryId): string {
  if (typeof id === 'object') return `c${escaped(textOfId(id))}`;
  if (typeof id === 'string') return `s${escaped(id)}`;
  const key = keyOf(id) as number | bigint;
  return `${typeof key === 'bigint' ? 'b' : 'n'}${key}`;
}

export function lexRangeOf(indexPrefix: string, { prefix, interval }: KeyRange): LexRange {
  const start = indexPrefix + prefix.map(sortKeyOf).join('');
  if (!interval) return [`[${start}`, `(${start}${BEYOND}`];
  const { low, high, skipsDays } = interval;
  const min = `[${start}${sortKeyOf(low.value)}${low.inclusive ? '' : BEYOND}`;
  const max = `(${start}${sortKeyOf(high.value)}${high.inclusive ? BEYOND : ''}`;
  return skipsDays ? [min, max, `${start}${Kind.text}`] : [min, max];
}

function ofNumber(value: unknown): string {
  if (typeof value === 'bigint') return ofBigint(value);
  return value instanceof Decimal ? ofFraction(value) : `${ofDouble(Number(value))}=`;
}

/** Its digits follow the nearest double or, where doubles are further apart than integers, the integer below. */
function ofFraction(value: Decimal): string {
  const [floor, digits] = partsOf(value);
  if (!Number.isSafeInteger(Number(floor))) return `${ofBigint(floor)}${BEYOND}${digits}!`;
  const nearest = Number(value);
  return `${ofDouble(nearest)}${compareNumbers(value, nearest) < 0 ? '<' : '>'}${digits}!`;
}

function ofDouble(value: number): string {
  bits.writeDoubleBE(value === 0 ? 0 : value);
  if (value < 0) for (let place = 0; place < 8; place++) bits[place]! ^= 0xff;
  else bits[0]! ^= 0x80;
  return bits.toString('hex');
}

/** The nearest double, so that it sorts among numbers, and then what that is off by. */
function ofBigint(value: bigint): string {
  const nearest = Math.max(-Number.MAX_VALUE, Math.min(Number.MAX_VALUE, Number(value)));
  const rest = value - BigInt(nearest);
  if (rest === 0n) return `${ofDouble(nearest)}=`;
  const digits = (rest < 0n ? -rest : rest).toString(16);
  const size = digits.length.toString(16).padStart(8, '0') + digits;
  if (rest > 0n) return `${ofDouble(nearest)}>${size}`;
  return `${ofDouble(nearest)}<${size.replace(/./g, (digit) => (15 - parseInt(digit, 16)).toString(16))}`;
}
