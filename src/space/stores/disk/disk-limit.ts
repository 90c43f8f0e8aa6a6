import type { Limit } from '../memory/capacity.js';
import type { Draft } from '../store.js';

const DEFAULT_BYTES = 8 * 2 ** 30;
/** A disk with less room than this for lines counts as full. */
const LEAST_ROOM = 2 ** 12;

/** Makes writers wait while a space's entries take all that they may on disk, or the disk itself is full. */
export class DiskLimit implements Limit {
  /** What the lines of the entries take, as of the last step. */
  used = 0;
  /** How many more bytes of lines the disk can take, beyond those of the steps so far. */
  room = 0;
  /** The lines that the running call has written and not yet committed. */
  #expected = 0;
  #obstacle: 'limit' | 'disk' | undefined;

  constructor(
    private readonly folder: string,
    readonly most: number = DEFAULT_BYTES,
    private readonly serveWriters: () => void,
    /** Asks for `learn` to be called soon. */
    private readonly lookAgain: () => void,
  ) {}

  get isDiskFull(): boolean {
    return this.#obstacle === 'disk' || this.room < LEAST_ROOM;
  }

  get isReached(): boolean {
    return this.isDiskFull || this.used + this.#expected >= this.most;
  }

  /** An update that is no larger stays within the limit, but is written anew all the same. */
  admits(draft: Draft, grows: boolean): boolean {
    if (this.#expected + draft.bytes > this.room) {
      if (this.#obstacle !== 'disk') this.lookAgain();
      this.#obstacle = 'disk';
    } else this.#obstacle = grows && this.used + this.#expected >= this.most ? 'limit' : undefined;
    return this.#obstacle === undefined;
  }

  describe(): string {
    if (this.isDiskFull) return `the disk of ${this.folder} is full`;
    return `its entries may take ${(this.most / 2 ** 20).toFixed(1)} MiB on disk, which is its disk-bytes`;
  }

  /** Counts a line until its commit. One that waits for a transaction, which may never commit, counts only for now. */
  expect(bytes: number): void {
    if (this.#expected === 0) void Promise.resolve().then(this.#forget);
    this.#expected += bytes;
  }

  charge(added: number, freed: number): void {
    this.used += added - freed;
    this.room -= added;
    this.#expected = 0;
  }

  learn(room: number): void {
    this.room = room;
    this.#retry();
  }

  readonly #forget = (): void => {
    if (this.#expected === 0) return;
    this.#expected = 0;
    this.#retry();
  };

  #retry(): void {
    if (this.#obstacle === undefined) return;
    this.#obstacle = undefined;
    this.serveWriters();
  }
}
