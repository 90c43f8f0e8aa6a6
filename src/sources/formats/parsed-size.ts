import { isAscii } from 'node:buffer';
import { SpaceUnitError } from '../../common/errors.js';
import { BUDGET } from '../../common/memory-budget.js';

// Guesses at what V8 spends on a parsed value and on the space's copy of it.
const [PER_CONTAINER, PER_NAME, PER_ELEMENT] = [200, 100, 32];
const [QUOTE, BACKSLASH, COMMA, COLON, BRACE, BRACKET] = [0x22, 0x5c, 0x2c, 0x3a, 0x7b, 0x5b];

/** The most that one byte of input takes, in any format, when it has become records. */
export const MOST_PER_BYTE = 128;
/** What one record may take, beside a space that is full. */
export const MOST_PARSED_BYTES = Math.floor((3 * BUDGET) / 8);

/** An estimate of the heap that JSON takes while it is parsed and written. `[{},{},…]` takes 80 times its length. */
export function parsedSize(json: Uint8Array): number {
  // The text, and the strings that are cut from it.
  let size = (json.length < 4096 || !isAscii(json) ? 4 : 2) * json.length;
  let isInText = false;
  for (let at = 0; at < json.length; at++) {
    const byte = json[at];
    if (byte === QUOTE) isInText = !isInText;
    else if (isInText) at += byte === BACKSLASH ? 1 : 0;
    else if (byte === COMMA) size += PER_ELEMENT;
    else if (byte === COLON) size += PER_NAME;
    else if (byte === BRACE || byte === BRACKET) size += PER_CONTAINER;
  }
  return size;
}

export class TooLargeToParseError extends SpaceUnitError {}

/** Refuses JSON whose parsing could end the process. */
export function checkParsedSize(json: string | Uint8Array): void {
  if (2 * MOST_PER_BYTE * json.length <= MOST_PARSED_BYTES) return;
  const size = parsedSize(typeof json === 'string' ? Buffer.from(json) : json);
  if (size <= MOST_PARSED_BYTES) return;
  const [needed, most] = [size, MOST_PARSED_BYTES].map((bytes) => Math.ceil(bytes / 2 ** 20));
  throw new TooLargeToParseError(
    `the JSON would take about ${needed} MiB of memory, and Node's heap allows ${most} MiB for one record: see --max-old-space-size`,
  );
}
