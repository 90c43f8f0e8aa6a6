import { memory } from '../../../common/memory-budget.js';
import type { Transaction } from '../../transactions/transaction.js';
import type { Draft } from '../store.js';
import { Overdraft } from './overdraft.js';

/** Entries are evicted past this part of their memory, so that writers seldom have to wait for it. */
const HOT_PART = 3 / 4;

/** A bound beside the memory's, such as that of a disk. Whoever frees room under it calls `signalRoom`. */
export interface Limit {
  /** Whether a writer may add this draft now. It is not asked for a container's writes. */
  admits(draft: Draft, grows: boolean): boolean;
  /** Whether writers are waiting for it, or would be. */
  readonly isReached: boolean;
  /** Ends the sentence of a refusal, as in "its data directory may take 8 GiB". */
  describe(): string;
}

/** The spaces that draw on the entries' share of the heap. */
const sharers = new Set<Capacity>();

/** How much a space holds, against how much it may: by its own limits, and by the memory that it shares with others. */
export class Capacity {
  entries = 0;
  readonly overdraft = new Overdraft(() => (this.#sharesHeap ? memory.entries.used - memory.entries.limit : 0));
  /** Of all entries, wherever they are. */
  #bytes = 0;
  #bytesInMemory = 0;
  #evict: (() => void) | undefined;
  readonly #limits: Limit[] = [];

  constructor(
    private readonly mostEntries: number,
    private readonly mostBytes: number | undefined,
    readonly onRoom: () => void,
  ) {
    if (this.#sharesHeap) sharers.add(this);
  }

  /**
   * Set, before anything is charged, by a store that can move entries to disk. It is called when a write finds no
   * memory, here or in another space.
   */
  set evict(evict: () => void) {
    this.#evict = evict;
  }

  /** The entries' share of the heap. */
  get memory(): { readonly used: number; readonly limit: number } {
    return memory.entries;
  }

  /** How many bytes should be evicted. None if it is not above 0. */
  get excess(): number {
    return memory.entries.used - HOT_PART * memory.entries.limit;
  }

  /** Only a store for a few records of spaceunit's own has infinite room, as its writes must never wait. */
  get #sharesHeap(): boolean {
    return this.mostBytes !== Infinity;
  }

  addLimit(limit: Limit): void {
    this.#limits.push(limit);
  }

  /** Whether there is room for `draft` in the place of `replaced`. */
  admits(draft: Draft, replaced: Draft | undefined): boolean {
    if (replaced === undefined && this.entries >= this.mostEntries) return false;
    const growth = draft.bytes - (replaced?.bytes ?? 0);
    for (const limit of this.#limits) if (!limit.admits(draft, growth > 0)) return false;
    return growth <= 0 || (this.#bytes + growth <= (this.mostBytes ?? Infinity) && this.fits(growth));
  }

  /** The same for a container's write, which only the heap itself can refuse. */
  lends(draft: Draft, replaced: Draft | undefined, transaction: Transaction): boolean {
    const growth = draft.bytes - (replaced?.bytes ?? 0);
    return growth <= 0 || this.fits(growth) || this.overdraft.lend(draft, growth, transaction);
  }

  /** Whether so many more bytes fit in memory, if need be after asking for evictions. */
  fits(bytes: number): boolean {
    const share = memory.entries;
    if (!this.#sharesHeap || share.used + bytes <= share.limit) return true;
    for (const sharer of sharers) sharer.#evict?.();
    return share.used + bytes <= share.limit;
  }

  /** Whether more room is left than so many entries and bytes take. */
  hasRoomBeyond(entries: number, bytes: number): boolean {
    return (
      this.entries + entries < this.mostEntries &&
      !this.#limits.some((limit) => limit.isReached) &&
      this.#bytes + bytes < (this.mostBytes ?? Infinity) &&
      (!this.#sharesHeap || memory.entries.used + bytes < memory.entries.limit)
    );
  }

  couldEverAdmit(draft: Draft): boolean {
    return draft.bytes <= Math.min(memory.entries.limit, this.mostBytes ?? Infinity);
  }

  /** For entries that enter or leave the space, by way of memory. */
  charge(entries: number, bytes: number): void {
    this.entries += entries;
    this.#bytes += bytes;
    this.chargeMemory(bytes);
  }

  /** For entries that move between memory and disk. */
  chargeMemory(bytes: number): void {
    this.#bytesInMemory += bytes;
    if (this.#sharesHeap) memory.entries.charge(bytes);
  }

  /** Counts the memory of waiting writes. Returns false if those that wait already take too much of it. */
  queue(bytes: number): boolean {
    if (bytes > 0 && memory.waitingWrites.isFull) return false;
    memory.waitingWrites.charge(bytes);
    return true;
  }

  /** Lets writers and containers try again, in every space that shares the memory. */
  signalRoom(): void {
    for (const sharer of this.#sharesHeap ? sharers : [this]) {
      sharer.overdraft.signalRoom();
      if (memory.waitingWrites.used > 0) sharer.onRoom();
    }
  }

  describe(): string {
    if (this.entries >= this.mostEntries) return `its capacity is ${this.mostEntries} entries`;
    const reached = this.#limits.find((limit) => limit.isReached);
    if (reached) return reached.describe();
    const { used, limit } = memory.entries;
    const isOwn = (this.mostBytes ?? Infinity) - this.#bytes <= limit - used;
    const [bytes, origin] = isOwn
      ? [this.mostBytes!, 'its capacity-bytes']
      : [limit, "about half of Node's heap; see --max-old-space-size"];
    return `its entries may take ${(bytes / 2 ** 20).toFixed(1)} MiB, which is ${origin}`;
  }

  close(): void {
    this.chargeMemory(-this.#bytesInMemory);
    this.entries = this.#bytes = 0;
    this.signalRoom();
    sharers.delete(this);
  }
}
