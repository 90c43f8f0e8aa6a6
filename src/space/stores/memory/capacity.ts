import { memory, Share } from '../../../common/memory-budget.js';
import type { Draft } from '../store.js';

/** Entries are evicted past this part of the limit, so that writers seldom have to wait for it. */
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

const sharers = new Set<Capacity>();

/** How much a space holds, against how much it may. */
export class Capacity {
  entries = 0;
  /** Set by a store that can evict. It is called before a write is refused for memory, here or in a space that shares it. */
  evict: (() => void) | undefined;
  #bytes = 0;
  readonly #share: Share;
  readonly #peers: Set<Capacity>;
  readonly #limits: Limit[] = [];

  constructor(
    private readonly mostEntries: number,
    mostBytes: number | undefined,
    readonly onRoom: () => void,
  ) {
    this.#share = mostBytes === undefined ? memory.entries : new Share(mostBytes);
    this.#peers = (mostBytes === undefined ? sharers : new Set<Capacity>()).add(this);
  }

  /** The most bytes of entries in memory. */
  get limit(): number {
    return this.#share.limit;
  }

  /** How many bytes should be evicted. None if it is not above 0. */
  get excess(): number {
    return this.#share.used - HOT_PART * this.#share.limit;
  }

  addLimit(limit: Limit): void {
    this.#limits.push(limit);
  }

  /** Whether there is room for `draft` in the place of `replaced`. */
  admits(draft: Draft, replaced: Draft | undefined): boolean {
    if (replaced === undefined && this.entries >= this.mostEntries) return false;
    const growth = draft.bytes - (replaced?.bytes ?? 0);
    for (const limit of this.#limits) if (!limit.admits(draft, growth > 0)) return false;
    return growth <= 0 || this.fits(growth);
  }

  /** Whether so many more bytes fit in memory, if need be after asking for evictions. */
  fits(bytes: number): boolean {
    const share = this.#share;
    if (share.used + bytes <= share.limit) return true;
    for (const peer of this.#peers) peer.evict?.();
    return share.used + bytes <= share.limit;
  }

  /** Whether more room is left than so many entries and bytes take. */
  hasRoomBeyond(entries: number, bytes: number): boolean {
    const { used, limit } = this.#share;
    return (
      this.entries + entries < this.mostEntries && used + bytes < limit && !this.#limits.some((one) => one.isReached)
    );
  }

  couldEverAdmit(draft: Draft): boolean {
    return draft.bytes <= this.#share.limit;
  }

  /** An entry that moves between memory and disk changes only the bytes. */
  charge(entries: number, bytes: number): void {
    this.entries += entries;
    this.#bytes += bytes;
    this.#share.charge(bytes);
  }

  /** Counts the memory of waiting writes. Returns false if those that wait already take too much of it. */
  queue(bytes: number): boolean {
    if (bytes > 0 && memory.waitingWrites.isFull) return false;
    memory.waitingWrites.charge(bytes);
    return true;
  }

  /** Lets writers try again, in every space that shares the memory. */
  signalRoom(): void {
    if (memory.waitingWrites.used > 0) for (const peer of this.#peers) peer.onRoom();
  }

  describe(): string {
    if (this.entries >= this.mostEntries) return `its capacity is ${this.mostEntries} entries`;
    const reached = this.#limits.find((limit) => limit.isReached);
    if (reached) return reached.describe();
    const origin =
      this.#share === memory.entries
        ? "about half of Node's heap; see capacity-bytes and --max-old-space-size"
        : 'its capacity-bytes';
    return `its entries may take ${(this.#share.limit / 2 ** 20).toFixed(1)} MiB, which is ${origin}`;
  }

  close(): void {
    this.charge(-this.entries, -this.#bytes);
    this.#peers.delete(this);
    this.signalRoom();
  }
}
