import { Thread } from '../../common/thread.js';
import type { Encoder } from './encoder.js';
import type { Column } from './layout.js';
import { type CheckedRow, rowGroupsOf } from './rows.js';

/** A file ends with the row group that takes it past so many bytes. */
const FILE_SIZE = 64 * 2 ** 20;

/** Turns rows into the bytes of Parquet files, and leaves the event loop free meanwhile. */
export class Files {
  #thread: Thread<Encoder> | undefined;
  #lastFile = 0;

  /** Gives one file, or several if it would be too large. Without rows, it is a file that has only the columns. */
  async *encode(rows: readonly CheckedRow[], columns: readonly Column[], signal: AbortSignal) {
    signal.throwIfAborted();
    const thread = (this.#thread ??= new Thread<Encoder>(new URL('thread.js', import.meta.url)));
    const failed = (error: unknown): never => {
      // It may have ended, as for lack of memory, so the next call gets another.
      if (this.#thread === thread) void this.close();
      throw error;
    };
    const groups = rowGroupsOf(rows, columns);
    let group = groups.next();
    do {
      const file = ++this.#lastFile;
      const parts: Uint8Array[] = [];
      for (let size = 0; !group.done && size < FILE_SIZE; size += parts.at(-1)!.length) {
        if (signal.aborted) await thread.call('abandon', file);
        signal.throwIfAborted();
        const encoding = thread.call('addRowGroup', file, columns, group.value).catch(failed);
        // The next is prepared while the thread works.
        const [part, next] = await Promise.all([encoding, (async () => groups.next())()]);
        parts.push(part);
        group = next;
      }
      yield [...parts, await thread.call('finish', file, columns).catch(failed)];
    } while (!group.done);
  }

  async close(): Promise<void> {
    const thread = this.#thread;
    this.#thread = undefined;
    await thread?.close();
  }
}
