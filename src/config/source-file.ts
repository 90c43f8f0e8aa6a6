import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';
import { decodeBuffer } from 'encoding-sniffer';
import { type SourceLocation, Problem } from '../common/diagnostic.js';
import { messageOf } from '../common/errors.js';
import { LIMITS } from './limits.js';
import { maskSecrets } from './mask-secrets.js';

const LONGEST_SHOWN_LINE = 400;

/** A text that can say where each of its characters is. */
export class SourceFile {
  readonly #lines: string[];
  readonly #starts: number[] = [];

  constructor(
    readonly file: string,
    readonly text: string,
  ) {
    this.#lines = maskSecrets(text).split('\n');
    let start = 0;
    for (const line of this.#lines) {
      this.#starts.push(start);
      start += line.length + 1;
    }
  }

  at(line: number, column: number): SourceLocation {
    const text = this.#lines[line - 1];
    const sourceLine = column > LONGEST_SHOWN_LINE ? undefined : text?.slice(0, LONGEST_SHOWN_LINE);
    return { file: this.file, line, column, sourceLine };
  }

  locate(offset: number): SourceLocation {
    let [low, high] = [0, this.#starts.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.#starts[middle]! <= offset) low = middle;
      else high = middle - 1;
    }
    return this.at(low + 1, offset - this.#starts[low]! + 1);
  }
}

interface DecodedFile {
  /** With `\n` for every line end. */
  readonly text: string;
  /** The character that stands in the text for bytes that did not fit the encoding. */
  readonly undecoded: string;
}

/** Reads a file. Without a byte order mark or an XML declaration, it is in `encoding`. */
export function readText(file: string, encoding = 'utf-8'): DecodedFile {
  try {
    const found = statSync(file, { throwIfNoEntry: false });
    if (!found) throw new Problem(`${file} does not exist`);
    if (!found.isFile()) throw new Problem(`${file} is not a file`);
    if (found.size > LIMITS.fileBytes) {
      throw new Problem(`${file} is larger than the limit of ${LIMITS.fileBytes / 2 ** 20} MiB`, 'Split it up.');
    }
    const bytes = readFileSync(file);
    const text = decodeBuffer(bytes, { defaultEncoding: encoding }).replace(/\r\n?/g, '\n');
    return { text, undecoded: isUtf8(bytes) ? '\0' : '\uFFFD' };
  } catch (error) {
    throw error instanceof Problem ? error : new Problem(`${file} cannot be read: ${messageOf(error)}`);
  }
}
