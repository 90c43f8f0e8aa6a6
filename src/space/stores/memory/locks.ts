import type { Key } from '../../../query/values.js';
import type { IdMap } from './id-map.js';
import type { Lock } from './lock.js';

/**
 * The locks of one table, oldest first. They form a linked list, and a version points at its own, because a Map by id
 * cost a third of the time in which a large batch is claimed and committed.
 */
export class Locks {
  size = 0;
  #first: Lock | undefined;
  #last: Lock | undefined;
  /** The locks on ids that have no committed version. */
  readonly #onNewIds = new Map<Key, Lock>();

  constructor(private readonly committed: IdMap) {}

  get(key: Key): Lock | undefined {
    return this.size === 0 ? undefined : (this.committed.get(key)?.lock ?? this.#onNewIds.get(key));
  }

  add(lock: Lock): void {
    if (lock.committed) lock.committed.lock = lock;
    else this.#onNewIds.set(lock.key, lock);
    lock.previous = this.#last;
    if (this.#last) this.#last.next = lock;
    else this.#first = lock;
    this.#last = lock;
    this.size++;
  }

  delete(lock: Lock): void {
    const { committed, pending, previous, next } = lock;
    if (committed) committed.lock = undefined;
    else this.#onNewIds.delete(lock.key);
    if (pending) pending.lock = undefined;
    if (previous) previous.next = next;
    else this.#first = next;
    if (next) next.previous = previous;
    else this.#last = previous;
    lock.previous = lock.next = undefined;
    this.size--;
  }

  /** No lock may end while they are gone through. */
  *values(): Generator<Lock> {
    for (let lock = this.#first; lock; lock = lock.next) yield lock;
  }
}
