import { decodeEntry, encodeEntry } from '../entry-codec.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import { SEGMENT_POSITIONS } from '../memory/journal.js';
import type { StoredEntry } from '../store.js';
import { eachLine, isSet, joinLine } from './batches.js';
import type { Fetched } from './protocol.js';

const [SPACE, ZERO, BRACKET] = [...Buffer.from(' 0[')] as [number, number, number];

/** @throws InvalidEntryError if the entry cannot be stored. */
export function lineOf(entry: StoredEntry, json?: string): string {
  return joinLine(entry.sequence, encodeEntry(entry, json));
}

/** The live lines in some batches of one segment, which are decoded as they are asked for. */
export class Lines {
  readonly positions: number[] = [];
  /** By place in the segment, from 1: where in `positions` it is. */
  readonly #places = new Uint16Array(SEGMENT_POSITIONS);
  readonly #texts: Buffer[] = [];
  readonly #bounds: number[] = [];

  constructor(
    readonly segment: number,
    { batches, removed }: Fetched,
  ) {
    eachLine(batches, (position, text, start, end) => {
      if (isSet(removed, position)) return;
      this.#places[position % SEGMENT_POSITIONS] = this.positions.push(position);
      this.#texts.push(text);
      this.#bounds.push(start, end);
    });
  }

  has(position: number): boolean {
    return this.#places[position % SEGMENT_POSITIONS] !== 0;
  }

  entryAt(position: number, typeNamed: (name: string) => SpaceType): StoredEntry {
    const place = this.#places[position % SEGMENT_POSITIONS]! - 1;
    const [text, start, end] = [this.#texts[place]!, this.#bounds[2 * place]!, this.#bounds[2 * place + 1]!];
    let [sequence, at] = [0, start];
    for (; at < end && text[at] !== SPACE; at++) sequence = sequence * 10 + text[at]! - ZERO;
    const body = text.toString('utf8', ++at, end - 1);
    const entry = decodeEntry(sequence, text[at] === BRACKET ? body : Buffer.from(body, 'base64'), typeNamed);
    entry.position = position;
    entry.line = end - start;
    return entry;
  }
}
