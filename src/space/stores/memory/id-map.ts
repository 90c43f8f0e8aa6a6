import type { Key } from '../../../query/values.js';
import type { StoredEntry } from '../store.js';

const MOST_IN_ONE_MAP = 2 ** 15;
const SHARD_BITS = 5;
const GOLDEN_RATIO = 0x9e3779b1;

/**
 * Entries by id. V8 grows and shrinks a Map in one go, which takes 50 ms at a million keys, and lets it hold no more
 * than 2^24. So a large table is spread over several.
 */
export class IdMap {
  size = 0;
  #shards = [new Map<Key, StoredEntry>()];

  get(key: Key): StoredEntry | undefined {
    return this.#shardFor(key).get(key);
  }

  set(key: Key, entry: StoredEntry): void {
    if (this.size === MOST_IN_ONE_MAP && this.#shards.length === 1) this.#spread();
    const shard = this.#shardFor(key);
    const before = shard.size;
    this.size += shard.set(key, entry).size - before;
  }

  delete(key: Key): void {
    if (this.#shardFor(key).delete(key)) this.size--;
  }

  some(test: (entry: StoredEntry) => boolean): boolean {
    for (const shard of this.#shards) for (const entry of shard.values()) if (test(entry)) return true;
    return false;
  }

  /** May be gone through while the map changes. It then yields at least the entries that stay as they are. */
  *values(): Generator<StoredEntry> {
    for (const shard of this.#shards) yield* shard.values();
  }

  #shardFor(key: Key): Map<Key, StoredEntry> {
    return this.#shards[this.#shards.length === 1 ? 0 : Math.imul(runOf(key), GOLDEN_RATIO) >>> (32 - SHARD_BITS)]!;
  }

  #spread(): void {
    const whole = this.#shards[0]!;
    this.#shards = Array.from({ length: 2 ** SHARD_BITS }, () => new Map<Key, StoredEntry>());
    for (const [key, entry] of whole) this.#shardFor(key).set(key, entry);
  }
}

/** A number that a run of consecutive ids shares, so that a scan still meets them side by side in memory. */
function runOf(key: Key): number {
  if (typeof key === 'number') return key / 1024;
  if (typeof key === 'bigint') return Number(BigInt.asIntN(32, key >> 10n));
  if (typeof key !== 'string') return 0;
  let hash = 0;
  for (let place = key.length - 4; place >= 0; place--) hash = Math.imul(hash, 31) + key.charCodeAt(place);
  return hash;
}
