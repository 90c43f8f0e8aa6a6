import { parse, type ParseOptions } from 'lossless-json';

/** An integer needs 16 digits to pass 2^53. Text without one takes the native parser, which is faster. */
const HAS_LONG_NUMBER = /(?:^|[:,[])\s*-?\d{16}/;
const LONG_INTEGER = /^(-?\d{16,})(?:\.0+)?$/;

const EXACTLY: ParseOptions = {
  parseNumber(text) {
    const digits = LONG_INTEGER.exec(text)?.[1];
    return digits === undefined || Number.isSafeInteger(Number(digits)) ? Number(text) : BigInt(digits);
  },
  onDuplicateKey: ({ newValue }) => newValue,
};

/** Like `JSON.parse`, except that an integer beyond 2^53 becomes a bigint. */
export function parseJson(text: string): unknown {
  return HAS_LONG_NUMBER.test(text) ? parse(text, null, EXACTLY) : JSON.parse(text);
}
