import type { Key } from '../../../../query/values.js';

const SHARDS = 256;
const FIRST_SLOTS = 8;
const NONE: readonly number[] = [];

/**
 * Finds addresses by a 40-bit hash of a key, outside the heap. A miss is certain, and a hit has to be checked. The hash's
 * first 8 bits choose a shard, so that no table grows in one long go.
 */
export class HashIndex {
  readonly #shards: (Shard | undefined)[] = [];
  #hash = 0;

  add(key: Key, address: number): void {
    (this.#shards[this.#locate(key)] ??= new Shard()).add(this.#hash, address);
  }

  delete(key: Key, address: number): void {
    this.#shards[this.#locate(key)]?.delete(this.#hash, address);
  }

  candidates(key: Key): readonly number[] {
    return this.#shards[this.#locate(key)]?.find(this.#hash) ?? NONE;
  }

  /** Returns the shard, and leaves the rest of the hash in `#hash`, as a pair would cost an allocation on each write. */
  #locate(key: Key): number {
    let [a, b] = [0x811c9dc5, 0x1b873593];
    if (typeof key === 'number' && Number.isSafeInteger(key)) {
      const high = Math.floor(key / 2 ** 32);
      a = mix(a ^ high) ^ key;
      b = mix(b ^ key) ^ high;
    } else {
      const text = String(key);
      for (let place = 0; place < text.length; place++) {
        const unit = text.charCodeAt(place);
        a = Math.imul(a ^ unit, 0x01000193);
        b = Math.imul(b + unit, 0x5bd1e995) ^ (b >>> 15);
      }
    }
    this.#hash = mix(a) || 1;
    return mix(b) & (SHARDS - 1);
  }
}

/** Open addressing with linear probing. A slot is a hash and an address, and the hash 0 marks a free one. */
class Shard {
  #slots = new Int32Array(2 * FIRST_SLOTS);
  #size = 0;

  add(hash: number, address: number): void {
    if (++this.#size > (this.#slots.length / 2) * 0.8) this.#resize(this.#slots.length * 2);
    this.#put(hash, address);
  }

  find(hash: number): readonly number[] {
    let found: number[] | undefined;
    for (let at = this.#homeOf(hash); this.#slots[at] !== 0; at = this.#after(at)) {
      if (this.#slots[at] === hash) (found ??= []).push(this.#slots[at + 1]! >>> 0);
    }
    return found ?? NONE;
  }

  delete(hash: number, address: number): void {
    const slots = this.#slots;
    let gap = this.#homeOf(hash);
    for (; slots[gap] !== hash || slots[gap + 1] !== (address | 0); gap = this.#after(gap)) if (!slots[gap]) return;
    // Each later slot of the run moves into the gap, unless that would put it before its home.
    const mask = slots.length - 1;
    for (let at = this.#after(gap); slots[at] !== 0; at = this.#after(at)) {
      if (((at - this.#homeOf(slots[at]!)) & mask) < ((at - gap) & mask)) continue;
      slots[gap] = slots[at]!;
      slots[gap + 1] = slots[at + 1]!;
      gap = at;
    }
    slots[gap] = 0;
    if (--this.#size < slots.length / 16 && slots.length > 2 * FIRST_SLOTS) this.#resize(slots.length / 2);
  }

  #put(hash: number, address: number): void {
    let at = this.#homeOf(hash);
    while (this.#slots[at] !== 0) at = this.#after(at);
    this.#slots[at] = hash;
    this.#slots[at + 1] = address;
  }

  #resize(length: number): void {
    const old = this.#slots;
    this.#slots = new Int32Array(length);
    for (let at = 0; at < old.length; at += 2) if (old[at] !== 0) this.#put(old[at]!, old[at + 1]!);
  }

  #homeOf(hash: number): number {
    return (hash << 1) & (this.#slots.length - 1);
  }

  #after(at: number): number {
    return (at + 2) & (this.#slots.length - 1);
  }
}

/** The last step of MurmurHash3, after which each bit depends on all. */
function mix(value: number): number {
  value = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  value = Math.imul(value ^ (value >>> 13), 0xc2b2ae35);
  return value ^ (value >>> 16);
}
