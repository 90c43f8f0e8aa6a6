import { closeSync, constants, fsyncSync, openSync, readFileSync, writeSync } from 'node:fs';
import { checksumOf } from './checksum.js';

/**
 * A small file that says how far a space's database has come, as SQLite takes a damaged or missing log for a shorter
 * one, and a missing database for a new one. It is written after each commit and not synced, so it is never ahead.
 */
export class Head {
  /** What it said when it was opened. Undefined if it was missing, empty or torn. */
  readonly found: number | undefined;
  readonly #descriptor: number;

  constructor(file: string) {
    this.#descriptor = openSync(file, constants.O_RDWR | constants.O_CREAT);
    const text = readFileSync(this.#descriptor, 'latin1');
    const progress = parseInt(text);
    this.found = text.startsWith(lineOf(progress)) ? progress : undefined;
  }

  /** Comes before a new database, so that a crash during its creation does not look like damage. */
  begin(): void {
    writeSync(this.#descriptor, lineOf(0), 0);
    fsyncSync(this.#descriptor);
  }

  advance(progress: number): void {
    try {
      writeSync(this.#descriptor, lineOf(progress), 0);
    } catch {
      // The commit stands, and a head that is behind refuses nothing.
    }
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}

function lineOf(progress: number): string {
  return `${progress} ${checksumOf('head', String(progress))}`.padEnd(31) + '\n';
}
