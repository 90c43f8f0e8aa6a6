import type { StoredEntry } from '../../store.js';
import { type Journal, segmentOf } from '../journal.js';
import type { Block } from './block.js';

interface Copies {
  readonly byOffset: (StoredEntry | undefined)[];
  bytes: number;
}

/** Reads evicted entries. It keeps the last ones, since batch after batch is taken from one block. */
export class BlockReader {
  /** The least recently used first. */
  readonly #copies = new Map<Block, Copies>();
  #bytes = 0;

  constructor(
    private readonly journal: Journal,
    private readonly mostBytes: number,
  ) {}

  /** The entries at some rising offsets. */
  read(block: Block, offsets: readonly number[]): StoredEntry[] {
    const copies: Copies = this.#copies.get(block) ?? { byOffset: [], bytes: 0 };
    this.#copies.delete(block);
    for (const other of this.#copies.keys()) if (this.#bytes > this.mostBytes) this.#drop(other);
    this.#copies.set(block, copies);
    const missing = offsets.filter((offset) => !copies.byOffset[offset]).map((offset) => block.start + offset);
    for (const entry of missing.length > 0 ? this.journal.read(segmentOf(block.start), missing) : []) {
      block.complete(entry);
      copies.byOffset[block.offsetOf(entry)] = entry;
      copies.bytes += entry.bytes;
      this.#bytes += entry.bytes;
    }
    return offsets.map((offset) => copies.byOffset[offset]!);
  }

  /** Called as an entry leaves its block. */
  forget(block: Block, entry: StoredEntry): void {
    const copies = this.#copies.get(block);
    if (block.isEmpty) return this.#drop(block);
    const offset = block.offsetOf(entry);
    if (!copies?.byOffset[offset]) return;
    copies.byOffset[offset] = undefined;
    copies.bytes -= entry.bytes;
    this.#bytes -= entry.bytes;
  }

  #drop(block: Block): void {
    this.#bytes -= this.#copies.get(block)?.bytes ?? 0;
    this.#copies.delete(block);
  }
}
