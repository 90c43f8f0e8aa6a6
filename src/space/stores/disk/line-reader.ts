import type { Thread } from '../../../common/thread.js';
import { Lines } from './lines.js';
import type { Fetched } from './protocol.js';
import type { SpaceFile } from './space-file.js';

/** Fetches stored lines. The line at a position never changes, so it may be fetched early and kept. */
export class LineReader {
  /** What was last read, as the next entries are mostly beside it. */
  #recent: Lines | undefined;
  /** While segments are read in order, the one after that, since a fetch waits for the commits before it. */
  #next: (() => Fetched) | undefined;

  constructor(private readonly client: Thread<SpaceFile>) {}

  /** All lines of a segment, or at least those that it has at some rising positions. */
  read(segment: number, positions: readonly number[] | undefined): Lines {
    const followsOn = this.#recent?.segment === segment - 1;
    if (followsOn) this.#recent = this.#takeNext(segment);
    if (this.#recent?.segment !== segment) this.forget();
    let lines = this.#recent;
    if (!lines || !positions?.every((position) => lines!.has(position))) {
      lines = this.#recent = new Lines(
        segment,
        this.client.callNow('fetch', segment, positions?.[0], positions?.at(-1)),
      );
    }
    if (followsOn) this.#next = this.client.callAhead('fetch', segment + 1);
    return lines;
  }

  forget(): void {
    this.#recent = this.#next = undefined;
  }

  #takeNext(segment: number): Lines | undefined {
    try {
      return this.#next && new Lines(segment, this.#next());
    } catch {
      // What is wrong may lie in a batch that nobody asks for.
      return undefined;
    }
  }
}
