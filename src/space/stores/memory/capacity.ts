import { getHeapStatistics } from 'node:v8';
import type { Draft } from '../store.js';

/** The young generation, which the heap limit includes, and the code and data of a unit with its drivers. */
const NOT_FOR_ENTRIES = 80 * 2 ** 20;
const LEAST_BYTES = 4 * 2 ** 20;

/** An amount of memory that one or more spaces draw on. */
class Budget {
  used = 0;
  /** What the writes that are waiting for room carry. */
  queued = 0;
  readonly users = new Set<Capacity>();

  constructor(
    readonly limit: number,
    readonly origin: string,
  ) {}
}

// Half, as batches in flight, uncommitted versions and the garbage collector need room as well.
const heap = new Budget(
  Math.max(LEAST_BYTES, Math.floor((getHeapStatistics().heap_size_limit - NOT_FOR_ENTRIES) / 2)),
  "about half of Node's heap; see capacity-bytes and --max-old-space-size",
);

/** How much a space holds, against how much it may. */
export class Capacity {
  entries = 0;
  #bytes = 0;
  readonly #budget: Budget;

  constructor(
    private readonly mostEntries: number,
    mostBytes: number | undefined,
    readonly onRoom: () => void,
  ) {
    this.#budget = mostBytes === undefined ? heap : new Budget(mostBytes, 'its capacity-bytes');
    this.#budget.users.add(this);
  }

  /** Whether there is room for `draft` in the place of `replaced`. */
  admits(draft: Draft, replaced: Draft | undefined): boolean {
    const growth = draft.bytes - (replaced?.bytes ?? 0);
    const { used, limit } = this.#budget;
    return (replaced !== undefined || this.entries < this.mostEntries) && (growth <= 0 || used + growth <= limit);
  }

  /** Whether more room is left than so many entries and bytes take. */
  hasRoomBeyond(entries: number, bytes: number): boolean {
    return this.entries + entries < this.mostEntries && this.#budget.used + bytes < this.#budget.limit;
  }

  couldEverAdmit(draft: Draft): boolean {
    return draft.bytes <= this.#budget.limit;
  }

  charge(entries: number, bytes: number): void {
    this.entries += entries;
    this.#bytes += bytes;
    this.#budget.used += bytes;
  }

  /** Counts the memory of waiting writes. Returns false if those that wait already take too much of it. */
  queue(bytes: number): boolean {
    if (bytes > 0 && heap.queued > heap.limit / 4) return false;
    heap.queued += bytes;
    return true;
  }

  /** Lets writers try again, in every space that shares the budget. */
  signalRoom(): void {
    if (heap.queued > 0) for (const user of this.#budget.users) user.onRoom();
  }

  describe(): string {
    if (this.entries >= this.mostEntries) return `its capacity is ${this.mostEntries} entries`;
    return `its entries may take ${(this.#budget.limit / 2 ** 20).toFixed(1)} MiB, which is ${this.#budget.origin}`;
  }

  close(): void {
    this.charge(-this.entries, -this.#bytes);
    this.#budget.users.delete(this);
    this.signalRoom();
  }
}
