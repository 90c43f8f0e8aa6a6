import type { Path } from '../../../../query/syntax.js';
import { shapeOf } from '../../../entries/upgrades/shape.js';
import type { StoredEntry } from '../../store.js';
import { Bits } from './bits.js';
import { Summary } from './summary.js';

/** What a block takes of the heap, by estimate. */
export const BLOCK_BYTES = 4096;

/** What memory keeps of the evicted entries of one type in one span of positions. An entry is known by its offset there. */
export class Block {
  readonly present: Bits;
  /** The entries whose lease is over. No call sees them, and they have yet to be read for their removal. */
  lapsed: Bits | undefined;
  /** What the entries would take in memory. */
  bytes = 0;
  // These bounds stay as they are when an entry leaves.
  leastSequence = Infinity;
  greatestSequence = 0;
  firstExpiry = Infinity;
  summary: Summary;
  readonly shapes = new Set<string>();

  #isSummaryWide = false;
  #redelivered: Bits | undefined;
  #expiries: Float64Array | undefined;

  constructor(
    /** Its place among the blocks of its table. */
    readonly number: number,
    readonly start: number,
    readonly span: number,
    paths: readonly Path[],
  ) {
    this.present = new Bits(span);
    this.summary = new Summary(paths);
  }

  get isEmpty(): boolean {
    return this.present.size === 0 && !this.lapsed?.size;
  }

  add(entry: StoredEntry): void {
    const { sequence, expiresAt } = entry;
    const offset = this.offsetOf(entry);
    this.present.add(offset);
    this.bytes += entry.bytes;
    this.leastSequence = Math.min(this.leastSequence, sequence);
    this.greatestSequence = Math.max(this.greatestSequence, sequence);
    this.summary.add(entry.properties);
    this.shapes.add(shapeOf(entry));
    if (entry.redelivered) (this.#redelivered ??= new Bits(this.span)).add(offset);
    if (expiresAt === undefined) return;
    (this.#expiries ??= new Float64Array(this.span).fill(Infinity))[offset] = expiresAt;
    this.firstExpiry = Math.min(this.firstExpiry, expiresAt);
  }

  delete(entry: StoredEntry): void {
    const offset = this.offsetOf(entry);
    if (!this.present.delete(offset)) this.lapsed!.delete(offset);
    this.bytes -= entry.bytes;
    this.#isSummaryWide = true;
    this.complete(entry);
  }

  offsetOf({ position }: StoredEntry): number {
    return position - this.start;
  }

  /** Gives a copy from the disk what only memory knew of it. */
  complete(entry: StoredEntry): void {
    if (this.#redelivered?.has(this.offsetOf(entry))) entry.markRedelivered();
  }

  /** Hides the entries whose lease is over, and returns their offsets. */
  lapse(now: number): number[] {
    const due: number[] = [];
    this.firstExpiry = Infinity;
    for (const offset of this.present.list()) {
      const expiresAt = this.#expiries![offset]!;
      if (expiresAt <= now) due.push(offset);
      else this.firstExpiry = Math.min(this.firstExpiry, expiresAt);
    }
    for (const offset of due) {
      this.present.delete(offset);
      (this.lapsed ??= new Bits(this.span)).add(offset);
    }
    return due;
  }

  /** Is shown all of its entries whenever they have been read, to tighten its summary or add paths to it. */
  review(entries: readonly StoredEntry[], paths: readonly Path[]): void {
    if (!this.#isSummaryWide && paths.every((path) => this.summary.covers(path))) return;
    this.#isSummaryWide = false;
    this.summary = new Summary(paths);
    for (const { properties } of entries) this.summary.add(properties);
  }
}
