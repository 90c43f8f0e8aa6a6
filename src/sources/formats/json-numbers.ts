import { fitsDouble } from '../../query/decimal.js';

/** A double holds any number of up to 15 digits whose exponent has at most two. */
const LONG_NUMBER = /[:,[]\s*(-?\d(?:[\d.]{15}|[\d.]{0,14}[eE][+-]?\d\d\d)[\d.eE+-]*)/g;
/** Each is part of some long numbers, and every one has either. Written out, they are searched for several times as fast. */
const [MANY_DIGITS, LONG_EXPONENT] = [new RegExp('[\\d.]'.repeat(16)), /[\d.][eE][+-]?\d\d\d/];
const INTEGER = /^(-?(?:0|[1-9]\d*))(?:\.0+)?$/;
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:e[+-]?\d+)?$/i;
const [QUOTE, BACKSLASH] = [0x22, 0x5c];

/** The same JSON, valid or not, in which each number that a double would alter is Extended JSON. */
export function withExactNumbers(json: string): string {
  if (!MANY_DIGITS.test(json) && !LONG_EXPONENT.test(json)) return json;
  let exact = '';
  let copied = 0;
  let scanned = 0;
  let isInText = false;
  LONG_NUMBER.lastIndex = 0;
  for (let match; (match = LONG_NUMBER.exec(json));) {
    const numeral = match[1]!;
    const form = exactFormOf(numeral);
    if (form === undefined) continue;
    const start = LONG_NUMBER.lastIndex - numeral.length;
    for (; scanned < start; scanned++) {
      const code = json.charCodeAt(scanned);
      if (code === BACKSLASH) scanned++;
      else if (code === QUOTE) isInText = !isInText;
    }
    if (isInText) continue;
    exact += json.slice(copied, start) + form;
    copied = LONG_NUMBER.lastIndex;
  }
  return copied === 0 ? json : exact + json.slice(copied);
}

function exactFormOf(numeral: string): string | undefined {
  const digits = INTEGER.exec(numeral)?.[1];
  if (digits !== undefined) return Number.isSafeInteger(Number(digits)) ? undefined : `{"$numberLong":"${digits}"}`;
  return fitsDouble(numeral) || !NUMBER.test(numeral) ? undefined : `{"$numberDecimal":"${numeral}"}`;
}
