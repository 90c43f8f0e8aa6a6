import { datedFieldsOf, decodeEntry, encodeEntry, jsonFieldsOf } from '../entry-codec.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import { SEGMENT_POSITIONS } from '../memory/journal.js';
import type { StoredEntry } from '../store.js';
import { eachLine, isSet, joinLine } from './batches.js';
import type { Fetched } from './protocol.js';

const [COMMA, ZERO, BRACKET] = [...Buffer.from(',0[')] as [number, number, number];

/** Entries of up to so many bytes in memory become JSON together, in about half the time that a call for each takes. */
const RUN_BYTES = 2 ** 16;
/** JSON writes it as it is, and data seldom has it. */
const DIVIDER = '\x7f';

/** The latest type's name as JSON. */
let quoted = { name: '', json: '""' };

/** @throws InvalidEntryError if the entry cannot be stored. */
export function lineOf(entry: StoredEntry): string {
  const line = prepareLine(entry, undefined);
  return typeof line === 'string' ? line : joinLine(entry.sequence, JSON.stringify(line));
}

/**
 * An entry's line, or the fields that `linesOf` is sure to make one of. `json` is one line of text that its properties
 * were parsed from, which saves writing them anew. @throws InvalidEntryError
 */
export function prepareLine(entry: StoredEntry, json: string | undefined): object | string {
  const isSmall = entry.bytes < RUN_BYTES;
  const fields = isSmall || json !== undefined ? jsonFieldsOf(entry) : undefined;
  if (!fields) return (isSmall && datedFieldsOf(entry)) || joinLine(entry.sequence, encodeEntry(entry));
  if (json === undefined) return fields;
  const [typeName, stamp, version, expiresAt = null, isInstance, , , marks] = fields;
  if (marks) return fields;
  if (typeName !== quoted.name) quoted = { name: typeName, json: JSON.stringify(typeName) };
  return joinLine(entry.sequence, `[${quoted.json},${stamp},${version},${expiresAt},${isInstance},${json},[]]`);
}

/** Gives each entry with its line to `store`. The record of a change and a replayed entry come unprepared. */
export function linesOf(entries: readonly StoredEntry[], store: (entry: StoredEntry, line: string) => void): void {
  for (let next = 0; next < entries.length;) {
    const [first, run]: [number, unknown[]] = [next, [DIVIDER]];
    for (let bytes = 0; bytes < RUN_BYTES && typeof entries[next]?.line === 'object'; next++) {
      const entry = entries[next]!;
      run.push(entry.sequence, entry.line, DIVIDER);
      bytes += entry.bytes;
    }
    if (next === first) {
      const entry = entries[next++]!;
      store(entry, typeof entry.line === 'string' ? entry.line : lineOf(entry));
      continue;
    }
    // Each line lies between `",` and `,"`. One part too many means that the data has a divider of its own.
    const parts = JSON.stringify(run).split(DIVIDER);
    const isDivided = parts.length === next - first + 2;
    for (let at = first; at < next; at++) {
      const entry = entries[at]!;
      store(
        entry,
        isDivided ? parts[at - first + 1]!.slice(2, -2) : joinLine(entry.sequence, JSON.stringify(entry.line)),
      );
    }
  }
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
    for (; at < end && text[at] !== COMMA; at++) sequence = sequence * 10 + text[at]! - ZERO;
    const body = text.toString('utf8', ++at, end - 1);
    const entry = decodeEntry(sequence, text[at] === BRACKET ? body : Buffer.from(body, 'base64'), typeNamed);
    entry.position = position;
    entry.line = end - start;
    return entry;
  }
}
