import { keyOfId } from '../../../../query/ids.js';
import type { Path } from '../../../../query/syntax.js';
import { type Key, keyOf, valuesEqual } from '../../../../query/values.js';
import { uniqueViolation } from '../../refusals.js';
import type { StoredEntry } from '../../store.js';
import type { State } from '../state.js';
import type { Table } from '../table.js';
import type { UniqueValues } from '../unique-values.js';
import { Block, BLOCK_BYTES } from './block.js';
import type { BlockReader } from './block-reader.js';
import { HashIndex } from './hash-index.js';
import { MatchCache } from './match-cache.js';
import { Matches } from './matches.js';
import type { Watched } from './watched.js';

/** What the evicted entries of all tables share. */
export interface Surroundings {
  readonly state: State;
  readonly reader: BlockReader;
  readonly watched: Watched;
  /** How many positions a block spans. It divides those of a segment. */
  readonly span: number;
  /** Is told that an entry has come back, as no commit may follow that would start an eviction. */
  readonly onRecall: () => void;
}

/** The entries of one type that are only on disk. Each is committed and free, and no other version of its id is in memory. */
export class EvictedTable {
  /** How many there are, without the lapsed ones. */
  size = 0;
  lapsed = 0;
  /** By their first position. */
  readonly blocks = new Map<number, Block>();
  readonly matches: MatchCache;

  /** An address is the number of a block and an offset in it, which fit in 32 bits as numbers are used again. */
  readonly #byNumber: (Block | undefined)[] = [];
  readonly #freeNumbers: number[] = [];
  readonly #ids = new HashIndex();
  readonly #uniques = new Map<UniqueValues, HashIndex>();

  constructor(
    private readonly table: Table,
    private readonly around: Surroundings,
  ) {
    const read = (block: Block, offsets?: readonly number[]) => this.read(block, offsets);
    this.matches = new MatchCache(table.type, around.watched, (one) => new Matches(one, this.blocks.values(), read));
    for (const unique of table.uniques) this.guard(unique);
  }

  blockOf({ position }: StoredEntry): Block | undefined {
    return this.blocks.get(position - (position % this.around.span));
  }

  has(entry: StoredEntry): boolean {
    const block = this.blockOf(entry);
    return block !== undefined && block.present.has(block.offsetOf(entry));
  }

  mayHave(key: Key): boolean {
    return this.#ids.candidates(key).length > 0;
  }

  /** Takes note of an entry that memory does not have, or has let go of. */
  add(entry: StoredEntry): void {
    const block = this.blockOf(entry) ?? this.#newBlock(entry.position);
    block.add(entry);
    this.size++;
    this.#index('add', block, entry);
    this.matches.add(block, entry);
  }

  /** Copies of all the entries of a block, or of those at some rising offsets. */
  read(block: Block, offsets?: readonly number[]): StoredEntry[] {
    const entries = this.around.reader.read(block, offsets ?? block.present.list());
    if (!offsets) block.review(entries, this.#paths);
    return entries;
  }

  /** Makes a copy that was read the entry in memory, unless its lease is over, which removes it. */
  recall(entry: StoredEntry, isClaimed = false): void {
    const { state, reader } = this.around;
    const block = this.blockOf(entry)!;
    const hasLapsed = !this.has(entry);
    block.delete(entry);
    if (hasLapsed) this.lapsed--;
    else this.size--;
    this.#index('delete', block, entry);
    this.matches.delete(block, block.offsetOf(entry));
    reader.forget(block, entry);
    if (block.isEmpty) this.#dropBlock(block);
    state.recall(entry, isClaimed);
    this.around.onRecall();
    if (hasLapsed) state.commitAtOnce({ before: entry, after: undefined, expired: true });
  }

  /** Brings the entry with an id back to memory, if it is here. Returns the bytes that it takes. */
  recallId(key: Key): number {
    for (const address of this.#ids.candidates(key)) {
      const entry = this.#entryAt(address);
      if (keyOfId(entry.id) !== key) continue;
      this.recall(entry);
      return entry.bytes;
    }
    return 0;
  }

  /** Hides the entries whose lease is over, and returns when the next one ends. */
  lapse(now: number): number {
    let next = Infinity;
    for (const block of this.blocks.values()) {
      for (const offset of block.firstExpiry <= now ? block.lapse(now) : []) {
        this.size--;
        this.lapsed++;
        this.matches.delete(block, offset);
      }
      next = Math.min(next, block.firstExpiry);
    }
    return next;
  }

  /** Starts to keep a unique index, which takes one pass over the disk. Throws if the entries break it. */
  guard(unique: UniqueValues): void {
    const index = new HashIndex();
    for (const block of this.blocks.values()) {
      for (const entry of this.read(block)) {
        unique.check(entry, () => false);
        this.#check(entry, unique, index);
        const key = keyOfValues(unique.valuesOf(entry));
        if (key !== undefined) index.add(key, addressOf(block, entry));
      }
    }
    this.#uniques.set(unique, index);
  }

  checkUnique(entry: StoredEntry): void {
    for (const [unique, index] of this.#uniques) this.#check(entry, unique, index);
  }

  get #paths(): Path[] {
    return this.around.watched.pathsIn(this.table.type);
  }

  #check(entry: StoredEntry, unique: UniqueValues, index: HashIndex): void {
    const values = unique.valuesOf(entry);
    const key = keyOfValues(values);
    for (const address of key === undefined ? [] : index.candidates(key)) {
      const rival = this.#entryAt(address);
      if (!this.has(rival) || keyOfId(rival.id) === keyOfId(entry.id)) continue;
      if (valuesEqual(unique.valuesOf(rival), values)) throw uniqueViolation(entry, rival, unique.paths);
    }
  }

  #index(change: 'add' | 'delete', block: Block, entry: StoredEntry): void {
    const address = addressOf(block, entry);
    this.#ids[change](keyOfId(entry.id), address);
    for (const [unique, index] of this.#uniques) {
      const key = keyOfValues(unique.valuesOf(entry));
      if (key !== undefined) index[change](key, address);
    }
  }

  #entryAt(address: number): StoredEntry {
    const { span } = this.around;
    return this.read(this.#byNumber[Math.floor(address / span)]!, [address % span])[0]!;
  }

  #newBlock(position: number): Block {
    const { span, state, watched } = this.around;
    // What containers ask is learnt as entries are evicted, which spares reading them.
    for (const selection of watched.on(this.table.type)) this.matches.of(selection);
    const number = this.#freeNumbers.pop() ?? this.#byNumber.length;
    const block = (this.#byNumber[number] = new Block(number, position - (position % span), span, this.#paths));
    this.blocks.set(block.start, block);
    state.capacity.chargeMemory(BLOCK_BYTES);
    return block;
  }

  #dropBlock({ start, number, bytes }: Block): void {
    const { capacity } = this.around.state;
    this.blocks.delete(start);
    this.#byNumber[number] = undefined;
    this.#freeNumbers.push(number);
    // A copy from the disk may be estimated a little differently, which must not add up against capacity-bytes.
    capacity.charge(0, -bytes);
    capacity.chargeMemory(bytes - BLOCK_BYTES);
  }
}

function addressOf(block: Block, entry: StoredEntry): number {
  return block.number * block.span + block.offsetOf(entry);
}

/** Undefined if a value is absent, which equals nothing. */
function keyOfValues(values: readonly unknown[]): Key | undefined {
  const keys = values.map(keyOf);
  return keys.includes(null) ? undefined : keys.length === 1 ? keys[0] : keys.map(String).join();
}
