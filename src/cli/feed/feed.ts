import { addAbortSignal } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { counted } from '../../common/counted.js';
import { messageOf, SpaceUnitError } from '../../common/errors.js';
import type { Logger } from '../../common/logger.js';
import type { GigaSpace } from '../../space/api/giga-space.js';
import { StorageError } from '../../space/errors.js';
import { type Line, linesOf } from '../../unit/feed/lines.js';
import { type LinesOutcome, writeLines } from '../../unit/feed/write-lines.js';
import { entries } from '../wording.js';
import { type FeedSource, nameOf, openSource } from './source.js';

export interface FeedContext {
  readonly logger: Logger;
  readonly signal: AbortSignal;
  /** Calls back if the containers stop making room. Returns the way to end the watch. */
  watchForStall(onStall: () => void): () => void;
}

/** Streams one source into a space, in order, and reads no further while a batch waits for room. */
export class Feed {
  readonly name: string;
  written = 0;
  badLines = 0;
  firstBadLine = Infinity;
  /** The lines up to here are done with. */
  lastLine = 0;
  ended = false;
  #bytesRead = 0;
  #size: number | undefined;

  constructor(
    readonly source: FeedSource,
    private readonly gigaSpace: GigaSpace,
    private readonly context: FeedContext,
  ) {
    this.name = nameOf(source);
  }

  get progress(): string {
    const share = this.#size ? ` (${Math.min(100, Math.floor((100 * this.#bytesRead) / this.#size))}%)` : '';
    return `${counted(this.lastLine, 'line')} of ${this.name}${share}`;
  }

  async run(): Promise<void> {
    const { stream, size } = openSource(this.source);
    this.#size = size;
    for await (const { lines, bytes } of linesOf(addAbortSignal(this.context.signal, stream))) {
      if (lines.length > 0) await this.#feed(lines);
      this.#bytesRead += bytes;
      // A source that is always ready would otherwise give the containers no turn.
      await nextTurn();
    }
    this.ended = true;
  }

  async #feed(lines: readonly Line[]): Promise<void> {
    const { written, failures } = await this.#write(lines);
    // A full disk is no fault of a line, and would fail all that follow.
    const fatal = failures.find(({ error }) => error instanceof StorageError);
    if (fatal) throw fatal.error;
    for (const { line, error } of failures) this.#skip(line, error);
    this.written += written;
    this.lastLine += lines.length;
  }

  async #write(lines: readonly Line[]): Promise<LinesOutcome> {
    const { signal } = this.context;
    signal.throwIfAborted();
    const wait = new AbortController();
    const giveUp = (): void => wait.abort(signal.reason);
    const endWatch = this.context.watchForStall(() => wait.abort(this.#stallError()));
    signal.addEventListener('abort', giveUp);
    try {
      return await writeLines(this.gigaSpace, this.source.typeName, lines, { timeout: Infinity, signal: wait.signal });
    } finally {
      signal.removeEventListener('abort', giveUp);
      endWatch();
    }
  }

  #stallError(): Error {
    const { name, partitions } = this.gigaSpace.space;
    const { size } = this.gigaSpace.store;
    const what = `${partitions > 1 ? 'a partition of ' : ''}the space "${name}"`;
    return new SpaceUnitError(
      `${this.name} cannot be fed further: ${what} is full, with ${entries(size)} that no container takes. ` +
        "Check the containers' templates, or raise the space's capacity or Node's --max-old-space-size.",
    );
  }

  #skip(line: number, error: unknown): void {
    this.badLines++;
    this.firstBadLine = Math.min(this.firstBadLine, line);
    this.context.logger.error({ file: this.name, line }, `${this.name}:${line}: ${messageOf(error)}`);
  }
}
