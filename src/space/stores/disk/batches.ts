import { toBuffer } from '../../../connectors/shared/values.js';
import type { Body } from '../entry-codec.js';
import { SEGMENT_POSITIONS, segmentOf } from '../memory/journal.js';
import type { Batch, Fetched } from './protocol.js';

export const LINE_FEED = 10;

/** Reading one entry reads its batch, and rewriting reads a segment. A single line may be longer than either. */
const BATCH_BYTES = 2 ** 18;
const SEGMENT_BYTES = 2 ** 21;
/** In UTF-8, for one UTF-16 unit. */
const MOST_BYTES = 3;

/** Neither JSON as it is written here nor base64 has a line feed. */
export function joinLine(sequence: number, body: Body): string {
  return `${sequence},${typeof body === 'string' ? body : body.toString('base64')}`;
}

/** Gives lines their positions, and packs them into batches. */
export class Batches {
  #segmentBytes = 0;
  readonly #packed: Batch[] = [];
  readonly #buffer = Buffer.allocUnsafeSlow(BATCH_BYTES);
  #length = 0;
  #count = 0;

  /** `last` is the position of the last line. Position 0 stands for none. */
  constructor(public last = 0) {}

  /** Returns the bytes that the line takes. */
  add(line: string): number {
    const mostBytes = line.length * MOST_BYTES + 1;
    if (this.#segmentBytes >= SEGMENT_BYTES || this.last === endOfSegment(this.last)) {
      this.#pack();
      this.last = endOfSegment(this.last);
      this.#segmentBytes = 0;
    } else if (this.#length + mostBytes > BATCH_BYTES) this.#pack();
    this.last++;
    let bytes: number;
    if (mostBytes > BATCH_BYTES) {
      const text = Buffer.from(`${line}\n`);
      this.#packed.push([this.last, 1, text]);
      bytes = text.length;
    } else {
      bytes = this.#buffer.write(line, this.#length) + 1;
      this.#buffer[(this.#length += bytes) - 1] = LINE_FEED;
      this.#count++;
    }
    this.#segmentBytes += bytes;
    return bytes;
  }

  /** The lines that were added since the last call. */
  take(): Batch[] {
    this.#pack();
    return this.#packed.splice(0);
  }

  #pack(): void {
    if (this.#count === 0) return;
    const text = new Uint8Array(this.#buffer.subarray(0, this.#length));
    this.#packed.push([this.last - this.#count + 1, this.#count, text]);
    this.#length = this.#count = 0;
  }
}

export function endOfSegment(position: number): number {
  return (segmentOf(position) + 1) * SEGMENT_POSITIONS - 1;
}

/** Visits the lines that are not empty. `end` is past the line feed. */
export function eachLine(
  batches: Fetched['batches'],
  visit: (position: number, text: Buffer, start: number, end: number) => void,
): void {
  for (const [first, bytes] of batches) {
    const text = toBuffer(bytes);
    for (let position = first, start = 0; start < text.length; position++) {
      const end = text.indexOf(LINE_FEED, start) + 1 || text.length;
      if (end > start + 1) visit(position, text, start, end);
      start = end;
    }
  }
}

export function isSet(bitmap: Uint8Array, position: number): boolean {
  const offset = position % SEGMENT_POSITIONS;
  return (bitmap[offset >> 3]! & (1 << (offset & 7))) !== 0;
}
