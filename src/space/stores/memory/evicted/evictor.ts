import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { getOrAdd, sum } from '../../../../common/collections.js';
import { keyOfId } from '../../../../query/ids.js';
import { isInternalType, type SpaceType } from '../../../entries/types/space-type.js';
import { OUTBOX } from '../../outbox.js';
import type { StoredEntry } from '../../store.js';
import type { Journal } from '../journal.js';
import type { Table } from '../table.js';
import { BLOCK_BYTES } from './block.js';
import { EvictedTable, type Surroundings } from './evicted-table.js';
import type { Expiry } from './expiry.js';

/** One pass frees this part of the entries' memory beyond what it must, since it looks at every entry to choose. */
const SLACK = 1 / 8;
/** In milliseconds. */
const TURN = 20;
/** After a search that finds too little to evict, the next one waits so many times as long as that took. */
const [REST, LONGEST_REST] = [10, 100];

/** Drops from memory the entries that were stored first, when memory runs short. It writes nothing. */
export class Evictor {
  #awaited: Promise<void> | undefined;
  #isScheduled = false;
  /** Whether a pass is under way, or resting. */
  #isRunning = false;
  /** Whether someone has found no memory since the last pass began. */
  #isPressed = false;
  #isAsked = false;
  #isClosed = false;

  constructor(
    private readonly around: Surroundings,
    private readonly journal: Journal,
    private readonly expiry: Expiry,
    private readonly evictsAtOnce: boolean,
  ) {
    around.state.capacity.evict = () => {
      this.#isPressed = true;
      this.after(undefined);
    };
  }

  /** Is told of the end of each operation, whose entries may be evicted once they are `stored`. */
  after(stored: Promise<void> | undefined): void {
    if (!this.#isDue || (stored ? stored === this.#awaited : this.#isScheduled)) return;
    if (stored) this.#awaited = stored;
    else this.#isScheduled = true;
    const run = (): Promise<void> => {
      if (!stored) this.#isScheduled = false;
      return this.#run();
    };
    void (stored ?? Promise.resolve()).then(run, run);
  }

  /** For work that keeps the space to itself, such as a start. */
  evictNow(): void {
    if (this.#isDue) for (const [table, entries] of this.#choose()) this.#evict(table, entries);
  }

  /** At a start: leaves an entry on disk unless memory has room to spare. Returns whether it did. */
  leaveOnDisk(entry: StoredEntry): boolean {
    const { state } = this.around;
    const { excess, memory } = state.capacity;
    if (!isEvictable(entry.type) || (!this.evictsAtOnce && excess + entry.bytes < -SLACK * memory.limit)) return false;
    state.admit(entry);
    this.#moveOut(state.tables.of(entry.type), entry);
    return true;
  }

  close(): void {
    this.#isClosed = true;
  }

  get #isDue(): boolean {
    return !this.#isClosed && (this.evictsAtOnce || this.#isPressed || this.around.state.capacity.excess > 0);
  }

  async #run(): Promise<void> {
    this.#isAsked = true;
    if (this.#isRunning) return;
    this.#isRunning = true;
    const { capacity } = this.around.state;
    while (this.#isAsked && this.#isDue) {
      this.#isAsked = false;
      const startedAt = performance.now();
      const chosen = this.#choose();
      const rest = (performance.now() - startedAt) * REST;
      const hasFreed = chosen.length > 0;
      for (let endsAt = performance.now() + TURN; chosen.length > 0 && !this.#isClosed;) {
        this.#evict(...chosen.pop()!);
        if (performance.now() < endsAt) continue;
        await nextTurn();
        endsAt = performance.now() + TURN;
      }
      if (hasFreed) capacity.signalRoom();
      // A writer that waits for something else has brought its entry back by now, which must not go round at once.
      if ((hasFreed && this.#isScheduled) || (rest >= 1 && capacity.excess > 0))
        await sleep(Math.min(rest, LONGEST_REST));
    }
    this.#isRunning = false;
  }

  /** The entries to evict, by block, the oldest last. */
  #choose(): [Table, StoredEntry[]][] {
    const { state, span } = this.around;
    const blocks: { start: number; table: Table; entries: StoredEntry[] }[] = [];
    for (const table of state.tables.all()) {
      if (!isEvictable(table.type)) continue;
      const byStart = new Map<number, StoredEntry[]>();
      table.scanAll((entry) => {
        if (!this.journal.isStored(entry)) return false;
        getOrAdd(byStart, entry.position - (entry.position % span), () => []).push(entry);
        return false;
      });
      for (const [start, entries] of byStart) blocks.push({ start, table, entries });
    }
    const { excess, memory } = state.capacity;
    let due = this.evictsAtOnce ? Infinity : Math.max(0, excess) + SLACK * memory.limit;
    this.#isPressed = false;
    const chosen: [Table, StoredEntry[]][] = [];
    for (const { start, table, entries } of blocks.sort((a, b) => a.start - b.start)) {
      if (due <= 0) break;
      const gain = sum(entries, ({ bytes }) => bytes) - (table.evicted?.blocks.has(start) ? 0 : BLOCK_BYTES);
      if (gain <= 0 && !this.evictsAtOnce) continue;
      chosen.push([table, entries]);
      due -= gain;
    }
    return chosen.reverse();
  }

  #evict(table: Table, chosen: readonly StoredEntry[]): void {
    const entries = chosen.filter(
      (entry) => !entry.lock && table.committed.get(keyOfId(entry.id)) === entry && this.journal.isStored(entry),
    );
    table.unlist(entries.sort((a, b) => a.sequence - b.sequence));
    for (const entry of entries) {
      table.committed.delete(keyOfId(entry.id));
      this.#moveOut(table, entry);
    }
  }

  #moveOut(table: Table, entry: StoredEntry): void {
    const { capacity } = this.around.state;
    table.unreserve(entry);
    (table.evicted ??= new EvictedTable(table, this.around)).add(entry);
    if (entry.expiresAt !== undefined) this.expiry.expect(entry.expiresAt);
    capacity.chargeMemory(-entry.bytes);
    capacity.overdraft.repay(entry);
  }
}

/** The records that spaceunit keeps for itself are few, but for the changes that wait to be written behind. */
function isEvictable({ name }: SpaceType): boolean {
  return !isInternalType(name) || name === OUTBOX.typeName;
}
