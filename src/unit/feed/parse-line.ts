import { isUtf8 } from 'node:buffer';
import { SpaceUnitError } from '../../common/errors.js';
import type { Properties } from '../../query/syntax.js';
import { type Line, MAX_LINE_BYTES } from './lines.js';
import { parseData } from './parse-data.js';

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
  return parseData(text) as Properties;
}
