import { isUtf8 } from 'node:buffer';
import { isInteger, parse, type ParseOptions } from 'lossless-json';
import { messageOf, SpaceUnitError } from '../../common/errors.js';
import type { Properties } from '../../query/syntax.js';
import { type Line, MAX_LINE_BYTES } from './lines.js';

/** A number needs 16 digits to pass 2^53. Lines without one take the native parser, which is faster. */
const LONG_INTEGER = /[:,[]\s*-?\d{16}/;

const EXACTLY: ParseOptions = {
  parseNumber: (text) => (isInteger(text) && !Number.isSafeInteger(Number(text)) ? BigInt(text) : Number(text)),
  onDuplicateKey: ({ newValue }) => newValue,
};

/** The JSON object on a line, or undefined for a blank one. Throws what is wrong with any other. */
export function parseLine({ bytes }: Line): Properties | undefined {
  if (!bytes) throw new SpaceUnitError(`the line is longer than ${MAX_LINE_BYTES / 2 ** 20} MiB`);
  if (!isUtf8(bytes) || bytes.includes(0)) {
    throw new SpaceUnitError('not UTF-8 text: convert UTF-16 or Latin-1 with iconv, and unpack a compressed file');
  }
  const json = bytes
    .toString()
    .trimEnd()
    .replace(/^\uFEFF/, '');
  if (json === '') return undefined;
  const value = parseJson(json);
  if (typeof value === 'object' && value !== null && !Array.isArray(value)) return value as Properties;
  throw new SpaceUnitError('not a JSON object: a feed has one {…} on each line');
}

function parseJson(text: string): unknown {
  try {
    return LONG_INTEGER.test(text) ? parse(text, null, EXACTLY) : JSON.parse(text);
  } catch (error) {
    if (error instanceof RangeError) throw new SpaceUnitError('the JSON nests too deeply');
    // The native message quotes the line, which may hold a secret.
    throw new SpaceUnitError(`not valid JSON: ${messageOf(error).replace(/, (\.\.\.)?".* is not valid JSON$/s, '')}`);
  }
}
