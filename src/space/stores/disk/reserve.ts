import { appendFileSync, rmSync, statSync, truncateSync } from 'node:fs';
import { messageOf } from '../../../common/errors.js';

const STEP = 2 ** 18;
/** For the pages of one commit of removals. */
const FOR_A_COMMIT = 2 * STEP;
/** For moving a full log into the database, after which the log's own room can be used again. */
const FOR_A_CHECKPOINT = 2 ** 22;

/** A file without meaning, which holds room on the disk until a commit that frees more needs it. */
export class Reserve {
  #size: number;
  #filler: Uint8Array | undefined;

  constructor(private readonly file: string) {
    this.#size = sizeOf(file);
  }

  /** What lines may take of it. The rest is for removals. */
  get spare(): number {
    return this.#size - FOR_A_COMMIT;
  }

  /** Grows to the size for a space whose lines take `stored` bytes. Returns false if it could take only what there was. */
  fillFor(stored: number): boolean {
    try {
      for (let lack; (lack = sizeFor(stored) - this.#size) > 0; this.#size += Math.min(lack, STEP)) {
        // A file system that compresses would keep no room for zeros.
        this.#filler ??= new Uint8Array(new Uint32Array(STEP / 4).map(() => Math.random() * 2 ** 32).buffer);
        appendFileSync(this.file, this.#filler.subarray(0, lack));
      }
      return true;
    } catch {
      this.#size = sizeOf(this.file);
      return false;
    }
  }

  /** Gives up what a space that has shrunk no longer needs. */
  trimFor(stored: number): void {
    this.#cutTo(sizeFor(stored));
  }

  /** Gives up no more than a step, since others may be waiting to fill the disk too. Returns false if nothing is left. */
  release(): boolean {
    return this.#cutTo(Math.max(0, this.#size - STEP));
  }

  #cutTo(size: number): boolean {
    if (size >= this.#size) return false;
    this.#size = Math.min(size, sizeOf(this.file));
    if (this.#size === 0) rmSync(this.file, { force: true });
    else truncateSync(this.file, this.#size);
    return true;
  }
}

function sizeFor(stored: number): number {
  // Rows may fill only half of their pages.
  return stored && FOR_A_COMMIT + Math.min(FOR_A_CHECKPOINT, Math.ceil((2 * stored) / STEP) * STEP);
}

export function sizeOf(file: string): number {
  return statSync(file, { throwIfNoEntry: false })?.size ?? 0;
}

/** A quota or a limit on file sizes is an I/O error to SQLite. */
export function isLackOfRoom(error: unknown): boolean {
  return /disk is full|disk I\/O error/.test(messageOf(error));
}
