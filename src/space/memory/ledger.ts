import { keyOf } from '../../query/values.js';
import type { Change, Parking, StoredEntry } from '../store.js';
import type { Capacity } from './capacity.js';
import type { Parkings } from './parkings.js';
import type { Tables } from './tables.js';

/** One committed step. Parking takes `before` out of its table, and replaying puts `after` back. */
export interface Step extends Change {
  readonly parked?: Parking;
  readonly unparked?: Parking;
}

/** What has happened since the store last told anybody. */
export class News {
  readonly steps: Step[] = [];
  /** Entries that some call may now find. */
  readonly entries: StoredEntry[] = [];
  holdEnded = false;
  groupFreed = false;
  roomFreed = false;
}

/** Makes every change to the committed state, keeps the accounts, and notes the news. */
export class Ledger {
  news = new News();
  /** May commit a step of its own, which then reaches the disk together with this one. */
  afterCommit: ((step: Step) => void) | undefined;

  constructor(
    readonly tables: Tables,
    readonly parkings: Parkings,
    readonly capacity: Capacity,
  ) {}

  /** Starts to account for a version, committed or not. */
  admit(entry: StoredEntry): void {
    this.tables.of(entry.type).reserve(entry);
    this.capacity.charge(1, entry.bytes);
  }

  drop(entry: StoredEntry): void {
    this.tables.of(entry.type).unreserve(entry);
    this.capacity.charge(-1, -entry.bytes);
    this.news.roomFreed = true;
  }

  /** Makes a committed entry free. */
  free(entry: StoredEntry): void {
    this.tables.of(entry.type).list(entry);
    this.news.entries.push(entry);
  }

  /** Commits a step whose `before` is unlisted and whose `after` is admitted. */
  commit(step: Step): void {
    this.#apply(step);
    this.news.steps.push(step);
    this.afterCommit?.(step);
  }

  /** Runs `work` without `afterCommit`. */
  unobserved(work: () => void): void {
    const { afterCommit } = this;
    this.afterCommit = undefined;
    try {
      work();
    } finally {
      this.afterCommit = afterCommit;
    }
  }

  /** Commits a step that no transaction prepared. */
  commitAtOnce(step: Step): void {
    this.#prepare(step);
    this.commit(step);
  }

  /** Takes a step that is already on disk, or reverses one that never got there, and tells no subscriber. */
  restore(step: Step): void {
    this.#prepare(step);
    this.#apply(step);
  }

  #prepare({ before, after }: Step): void {
    if (before) this.tables.of(before.type).unlist([before]);
    if (after) this.admit(after);
  }

  #apply({ before, after, parked, unparked }: Step): void {
    if (before) {
      if (!after) this.tables.of(before.type).committed.delete(keyOf(before.id));
      this.drop(before);
    }
    if (after) {
      this.tables.of(after.type).committed.set(keyOf(after.id), after);
      this.free(after);
    }
    if (parked) this.capacity.charge(1, this.parkings.add(parked));
    if (unparked) {
      this.capacity.charge(-1, -this.parkings.delete(unparked));
      this.news.groupFreed = this.news.roomFreed = true;
    }
  }
}
