import { Tokenizer, TokenType } from '@streamparser/json';
import { readJsonLines } from './json-lines.js';
import { bomLength, peek } from './peek.js';
import {
  type FileRecord,
  FormatError,
  MAX_RECORD_BYTES,
  NOT_UTF8,
  type ReadOptions,
  RecordTooLongError,
  TOO_LONG,
} from './records.js';

const HEAD_BYTES = 64 * 1024;
/** An array, or an object whose first line leaves it open. */
const SPANS_LINES = /^\s*(?:\[|\{(?:[^\n]*[,[{])?[ \t\r]*\n)/;

/** Exports named `.json` hold one array, indented objects one after another, or JSON Lines. */
export async function* readJson(chunks: AsyncIterable<Buffer>, options: ReadOptions): AsyncGenerator<FileRecord[]> {
  const input = await peek(chunks, (size, chunk) => size >= HEAD_BYTES || /\S.*\r?\n/.test(chunk.toString()));
  const start = bomLength(input.head);
  const read = SPANS_LINES.test(input.head.toString('utf8', start)) ? readValues : readJsonLines;
  yield* read(input.from(start), options);
}

async function* readValues(chunks: AsyncIterable<Buffer>): AsyncGenerator<FileRecord[]> {
  const splitter = new Splitter();
  for await (const chunk of chunks) {
    try {
      splitter.write(chunk);
    } finally {
      yield splitter.records.splice(0);
    }
  }
  splitter.end();
}

/**
 * Finds the text of each element of an array, and of each object outside one. The text is then read as a line is, so
 * that values do not depend on the format.
 */
class Splitter {
  readonly records: FileRecord[] = [];
  readonly #tokenizer = new Tokenizer();
  #position = 1;
  /** What the array around the records allows next, if there is one. */
  #array: 'element or end' | 'element' | 'comma or end' | undefined;
  #depth = 0;
  /** The input from `#keptFrom` on, where the record in hand begins or the last one ended. */
  #kept: Buffer[] = [];
  #keptFrom = 0;
  #size = 0;

  constructor() {
    this.#tokenizer.onToken = ({ token, offset }) => this.#take(token, offset);
    // Its own messages quote the input, which may hold a secret.
    this.#tokenizer.onError = (error) => {
      if (error instanceof FormatError) throw error;
      throw this.#fault(error instanceof TypeError ? NOT_UTF8 : 'not valid JSON');
    };
  }

  write(chunk: Buffer): void {
    this.#kept.push(chunk);
    this.#size += chunk.length;
    this.#tokenizer.write(chunk);
    this.#checkLength(this.#size);
  }

  end(): void {
    if (this.#array || this.#depth > 0) throw this.#fault('cut short: the input ends before its last bracket');
    this.#tokenizer.end();
  }

  #take(token: TokenType, offset: number): void {
    const opens = token === TokenType.LEFT_BRACE || token === TokenType.LEFT_BRACKET;
    const closes = token === TokenType.RIGHT_BRACE || token === TokenType.RIGHT_BRACKET;
    if (this.#depth > 0) {
      if (opens) this.#depth++;
      else if (closes && --this.#depth === 0) this.#add({ position: this.#position, data: this.#cut(offset + 1) });
    } else if (token === TokenType.LEFT_BRACKET && !this.#array) {
      this.#array = 'element or end';
    } else if (token === TokenType.RIGHT_BRACKET && this.#array?.endsWith('end')) {
      this.#array = undefined;
    } else if (this.#array === 'comma or end') {
      if (token !== TokenType.COMMA) throw this.#fault('not valid JSON: a comma is missing before it');
      this.#array = 'element';
    } else if (closes || token === TokenType.COMMA || token === TokenType.COLON) {
      throw this.#fault('not valid JSON: there is a comma, a colon or a bracket too many');
    } else {
      this.#cut(offset);
      if (opens) this.#depth = 1;
      else this.#add({ position: this.#position, problem: 'not a JSON object' });
    }
  }

  #add(record: FileRecord): void {
    this.records.push(record);
    this.#position++;
    this.#array &&= 'comma or end';
  }

  /** Gives up the input before an offset, which is in the newest chunk unless a text or a number began there. */
  #cut(offset: number): Buffer {
    this.#checkLength(offset);
    const kept = this.#kept.length > 1 ? Buffer.concat(this.#kept) : this.#kept[0]!;
    const length = offset - this.#keptFrom;
    this.#kept = [kept.subarray(length)];
    this.#keptFrom = offset;
    return kept.subarray(0, length);
  }

  #checkLength(end: number): void {
    if (end - this.#keptFrom > MAX_RECORD_BYTES)
      throw new RecordTooLongError(`Record ${this.#position} is ${TOO_LONG}`);
  }

  #fault(problem: string): FormatError {
    return new FormatError(`Record ${this.#position} is ${problem}`);
  }
}
