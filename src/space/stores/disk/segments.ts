import { sql } from '../../../connectors/sql/kysely.js';
import type { SqliteConnection } from '../../../connectors/sqlite/connection.js';
import { compile } from '../../../connectors/sqlite/statements.js';
import { SEGMENT_POSITIONS, segmentOf } from '../memory/journal.js';
import { eachLine, endOfSegment, isSet, LINE_FEED } from './batches.js';
import { checked, checksumOf } from './checksum.js';
import type { Batch, Fetched } from './protocol.js';

export const SEGMENT_TABLES = [
  sql`CREATE TABLE batches (position INTEGER PRIMARY KEY, lines BLOB NOT NULL, checksum INTEGER NOT NULL)`,
  sql`CREATE TABLE removals (segment INTEGER PRIMARY KEY, bitmap BLOB NOT NULL, checksum INTEGER NOT NULL)`,
];

const INSERT_BATCH = compile(sql`INSERT INTO batches VALUES (?, ?, ?)`).sql;
const PUT_REMOVALS = compile(sql`REPLACE INTO removals VALUES (?, ?, ?)`).sql;

interface Segment {
  /** A bit for each position whose entry has been removed. */
  removed: Uint8Array;
  /** How many entries are left, the bytes of their lines, and those of the removed lines that are still in the file. */
  count: number;
  live: number;
  dead: number;
}

const NONE: Segment = { removed: new Uint8Array(SEGMENT_POSITIONS / 8), count: 0, live: 0, dead: 0 };

export function insertBatch(connection: SqliteConnection, position: number, text: Uint8Array): void {
  connection.run(INSERT_BATCH, [position, text, checksumOf(position, text)]);
}

/**
 * The entries of a space's file. A commit only appends lines and sets bits; the lines of removed entries go later, a
 * segment at a time. What writes runs inside the caller's transaction, and returns what to call once that has committed.
 */
export class Segments {
  live = 0;
  dead = 0;
  readonly #segments = new Map<number, Segment>();
  readonly #emptied = new Set<number>();
  /** The one that lines were last added to. */
  #latest = -1;

  constructor(private readonly connection: SqliteConnection) {}

  list(): number[] {
    const segments: number[] = [];
    const firstAfter = (last: number) =>
      this.connection.rows(compile(sql`SELECT min(position) FROM batches WHERE position > ${last}`))[0]![0] as number;
    for (let first = firstAfter(0); first; first = firstAfter(endOfSegment(first))) segments.push(segmentOf(first));
    return segments;
  }

  /** The first reading of a segment, which also takes its measure. */
  load(number: number): Fetched {
    const select = sql`SELECT segment, CAST(bitmap AS BLOB), checksum FROM removals WHERE segment = ${number}`;
    const [row] = checked('the bitmap of segment', this.connection.rows(compile(select)));
    const segment = { ...NONE, removed: row ? new Uint8Array(row[1]) : NONE.removed };
    const { batches } = this.fetch(number);
    eachLine(batches, (position, _, start, end) => {
      if (isSet(segment.removed, position)) return void (segment.dead += end - start);
      segment.count++;
      segment.live += end - start;
    });
    this.#put(number, segment);
    return { batches, removed: segment.removed };
  }

  /** The batches of a segment, or those that span some positions in it. */
  fetch(number: number, from = number * SEGMENT_POSITIONS, to = endOfSegment(from)): Fetched {
    const base = number * SEGMENT_POSITIONS;
    const select = sql`
      SELECT position, CAST(lines AS BLOB), checksum FROM batches WHERE position BETWEEN
        coalesce((SELECT max(position) FROM batches WHERE position BETWEEN ${base} AND ${from}), ${base}) AND ${to}
      ORDER BY position`;
    return {
      batches: checked<number>('the batch at position', this.connection.rows(compile(select))),
      removed: (this.#segments.get(number) ?? NONE).removed,
    };
  }

  write(batches: readonly Batch[], removed: readonly number[]): () => void {
    const changed = new Map<number, Segment>();
    const copyOf = (number: number): Segment => {
      if (!changed.has(number)) changed.set(number, { ...(this.#segments.get(number) ?? NONE) });
      return changed.get(number)!;
    };
    for (const [position, count, text] of batches) {
      insertBatch(this.connection, position, text);
      const segment = copyOf(segmentOf(position));
      segment.count += count;
      segment.live += text.length;
    }
    const bitmaps = new Map<number, Uint8Array>();
    for (let next = 0; next < removed.length;) {
      const number = segmentOf(removed[next]!);
      const segment = copyOf(number);
      if (!bitmaps.has(number)) bitmaps.set(number, (segment.removed = segment.removed.slice()));
      for (; next < removed.length && segmentOf(removed[next]!) === number; next += 2) {
        remove(segment, removed[next]!, removed[next + 1]!);
      }
    }
    for (const [number, bits] of bitmaps) this.connection.run(PUT_REMOVALS, [number, bits, checksumOf(number, bits)]);
    return () => {
      for (const [number, segment] of changed) this.#put(number, segment);
      if (batches.length > 0) this.#latest = segmentOf(batches.at(-1)![0]);
    };
  }

  /**
   * The segment to sweep next: an empty one, or the sparsest while dead lines exceed half the live ones by `slack` bytes.
   * A quarter of it has to be dead, which only a `slack` below 0 does not imply.
   */
  nextToSweep(slack: number): number | undefined {
    for (const number of this.#emptied) if (number !== this.#latest) return number;
    if (this.dead <= this.live / 2 + slack) return undefined;
    let [sparsest, most]: [number | undefined, number] = [undefined, 1 / 4];
    for (const [number, { live, dead }] of this.#segments) {
      if (dead / (live + dead) > most) [sparsest, most] = [number, dead / (live + dead)];
    }
    return sparsest;
  }

  /** Rewrites a segment with empty lines in the place of the removed ones, or deletes it if that leaves nothing. */
  sweep(number: number): () => void {
    const segment = this.#segments.get(number)!;
    const text = Buffer.alloc(segment.count && segment.live + SEGMENT_POSITIONS, LINE_FEED);
    let [first, last, length] = [0, 0, 0];
    if (segment.count > 0) {
      eachLine(this.fetch(number).batches, (position, source, start, end) => {
        if (isSet(segment.removed, position)) return;
        if (first === 0) first = position;
        else length += position - last - 1;
        source.copy(text, length, start, end);
        [last, length] = [position, length + end - start];
      });
      if (length > text.length) throw new RangeError(`segment ${number} is larger than its accounts say`);
    }
    const from = number * SEGMENT_POSITIONS;
    this.connection.rows(compile(sql`DELETE FROM batches WHERE position BETWEEN ${from} AND ${endOfSegment(from)}`));
    if (segment.count > 0) insertBatch(this.connection, first, text.subarray(0, length));
    else this.connection.rows(compile(sql`DELETE FROM removals WHERE segment = ${number}`));
    return () => this.#put(number, segment.count > 0 ? { ...segment, dead: 0 } : NONE);
  }

  #put(number: number, segment: Segment): void {
    const former = this.#segments.get(number) ?? NONE;
    this.live += segment.live - former.live;
    this.dead += segment.dead - former.dead;
    if (segment === NONE) this.#segments.delete(number);
    else this.#segments.set(number, segment);
    if (segment !== NONE && segment.count === 0) this.#emptied.add(number);
    else this.#emptied.delete(number);
  }
}

function remove(segment: Segment, position: number, bytes: number): void {
  // Counted as a removal, it would in the end take the segment from under an entry that is still there.
  if (position === 0 || segment.count === 0 || isSet(segment.removed, position)) {
    throw new Error(`it has no entry at position ${position} to remove`);
  }
  const offset = position % SEGMENT_POSITIONS;
  segment.removed[offset >> 3]! |= 1 << (offset & 7);
  segment.count--;
  segment.live -= bytes;
  segment.dead += bytes;
}
