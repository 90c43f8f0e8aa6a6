import { fitsDouble } from '../../query/decimal.js';

/** A double holds any number of up to 15 digits whose exponent has at most two. */
const LONG_NUMBER = /[:,[]\s*(-?\d(?:[\d.]{15}|[\d.]{0,14}[eE][+-]?\d\d\d)[\d.eE+-]*)/g;
const TOKEN = /\\.|"|-?\d[\d.eE+-]*/g;
const INTEGER = /^(-?\d+)(?:\.0+)?$/;

/** Valid JSON in which each number that a double would alter is Extended JSON. Undefined if it has none. */
export function withExactNumbers(json: string): string | undefined {
  if (!mayLoseDigits(json)) return undefined;
  let isInText = false;
  return json.replace(TOKEN, (token) => {
    if (token === '"') isInText = !isInText;
    else if (!isInText) return exactFormOf(token) ?? token;
    return token;
  });
}

/** A quick look, which does not tell numbers from what is inside text. */
function mayLoseDigits(json: string): boolean {
  LONG_NUMBER.lastIndex = 0;
  for (let match; (match = LONG_NUMBER.exec(json));) if (exactFormOf(match[1]!)) return true;
  return false;
}

function exactFormOf(numeral: string): string | undefined {
  const digits = INTEGER.exec(numeral)?.[1];
  if (digits !== undefined) return Number.isSafeInteger(Number(digits)) ? undefined : `{"$numberLong":"${digits}"}`;
  return fitsDouble(numeral) ? undefined : `{"$numberDecimal":"${numeral}"}`;
}
