import { randomUUID } from 'node:crypto';
import { appendFileSync, closeSync, openSync, readSync, unlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const RUN_LENGTH = 2 ** 18;
const BUCKETS = 256;
const HASH_BYTES = 8;

/**
 * Counts the texts that have come before. The space cannot tell, as it forgets what is archived, and a Set would grow
 * with the feed. So 64-bit hashes go to a temporary file in sorted runs, which are merged one range at a time.
 */
export class RepeatCounter {
  readonly #hashes = new BigUint64Array(RUN_LENGTH);
  readonly #halves = new Uint32Array(this.#hashes.buffer);
  #length = 0;
  /** For each run in the file: where each bucket begins, and where the last ends, counted in hashes. */
  readonly #runs: number[][] = [];
  #file: number | undefined;
  /** False once a run could not be written. The count is then a lower bound. */
  isExact = true;

  /** Equal texts of different kinds are no repeat. */
  add(text: string, kind = 0): void {
    let low = 0xdeadbeef ^ (kind << 16);
    let high = 0x41c6ce57;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      low = Math.imul(low ^ code, 0x9e3779b1);
      high = Math.imul(high ^ code, 0x85ebca6b);
      low ^= high >>> 15;
      high ^= low >>> 13;
    }
    this.#halves[2 * this.#length] = low;
    this.#halves[2 * this.#length + 1] = high;
    if (++this.#length === RUN_LENGTH) this.#spill();
  }

  /** Counts, and releases the file. */
  finish(): number {
    const last = this.#hashes.subarray(0, this.#length).sort();
    if (this.#file === undefined) return repeatsIn(last);
    const bounds = boundsOf(last);
    let repeats = 0;
    for (let bucket = 0; bucket < BUCKETS; bucket++) {
      const own = last.subarray(bounds[bucket], bounds[bucket + 1]);
      const length = this.#runs.reduce((sum, run) => sum + run[bucket + 1]! - run[bucket]!, own.length);
      const merged = new BigUint64Array(length);
      merged.set(own);
      let filled = own.length * HASH_BYTES;
      this.#runs.forEach((run, at) => {
        const [from, bytes] = [at * RUN_LENGTH + run[bucket]!, (run[bucket + 1]! - run[bucket]!) * HASH_BYTES];
        if (bytes > 0) filled += readSync(this.#file!, merged, filled, bytes, from * HASH_BYTES);
      });
      repeats += repeatsIn(merged.sort());
    }
    closeSync(this.#file);
    return repeats;
  }

  #spill(): void {
    this.#length = 0;
    if (!this.isExact) return;
    try {
      if (this.#file === undefined) {
        const path = join(tmpdir(), `spaceunit-${randomUUID()}`);
        this.#file = openSync(path, 'ax+', 0o600);
        unlinkSync(path);
      }
      appendFileSync(this.#file, new Uint8Array(this.#hashes.sort().buffer));
      this.#runs.push(boundsOf(this.#hashes));
    } catch {
      this.isExact = false;
    }
  }
}

function boundsOf(sorted: BigUint64Array): number[] {
  return Array.from({ length: BUCKETS + 1 }, (_, bucket) => {
    const least = (BigInt(bucket) << 64n) / BigInt(BUCKETS);
    let [from, to] = [0, sorted.length];
    while (from < to) {
      const middle = (from + to) >> 1;
      if (sorted[middle]! < least) from = middle + 1;
      else to = middle;
    }
    return from;
  });
}

function repeatsIn(sorted: BigUint64Array): number {
  // Reading each as a bigint would allocate one.
  const halves = new Int32Array(sorted.buffer, sorted.byteOffset, 2 * sorted.length);
  let repeats = 0;
  for (let at = 2; at < halves.length; at += 2) {
    if (halves[at] === halves[at - 2] && halves[at + 1] === halves[at - 1]) repeats++;
  }
  return repeats;
}
