import { isUtf8 } from 'node:buffer';
import { parse, type ParseOptions } from 'lossless-json';
import { messageOf, SpaceUnitError } from '../../common/errors.js';
import type { Properties } from '../../query/syntax.js';
import { type Line, MAX_LINE_BYTES } from './lines.js';

/** A number needs 16 digits to pass 2^53. Lines without one take the native parser, which is faster. */
const HAS_LONG_NUMBER = /[:,[]\s*-?\d{16}/;
const LONG_INTEGER = /^(-?\d{16,})(?:\.0+)?$/;

const EXACTLY: ParseOptions = {
  parseNumber(text) {
    const digits = LONG_INTEGER.exec(text)?.[1];
    return digits === undefined || Number.isSafeInteger(Number(digits)) ? Number(text) : BigInt(digits);
  },
  onDuplicateKey: ({ newValue }) => newValue,
};

/** The JSON object on a line, or undefined for a blank one. Throws what is wrong with any other. */
export function parseLine({ bytes }: Line): Properties | undefined {
  if (!bytes) throw new SpaceUnitError(`the line is longer than ${MAX_LINE_BYTES / 2 ** 20} MiB`);
  // Trimming also removes a byte order mark.
  const text = bytes.toString().trim();
  if (text.includes('\0') || (text.includes('\uFFFD') && !isUtf8(bytes))) {
    throw new SpaceUnitError('not UTF-8 text: convert UTF-16 or Latin-1 with iconv, and unpack a compressed file');
  }
  if (text === '') return undefined;
  if (!text.startsWith('{')) throw new SpaceUnitError('not a JSON object: a feed has one whole {…} on each line');
  try {
    return (HAS_LONG_NUMBER.test(text) ? parse(text, null, EXACTLY) : JSON.parse(text)) as Properties;
  } catch (error) {
    if (error instanceof RangeError) throw new SpaceUnitError('the JSON nests too deeply');
    // The native message quotes the line, which may hold a secret.
    throw new SpaceUnitError(`not valid JSON: ${messageOf(error).replace(/, (\.\.\.)?".* is not valid JSON$/s, '')}`);
  }
}
