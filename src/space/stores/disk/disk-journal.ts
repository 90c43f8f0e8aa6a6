import { resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { messageOf } from '../../../common/errors.js';
import { Thread } from '../../../common/thread.js';
import { StorageError } from '../../errors.js';
import type { Journal, Restorer } from '../memory/journal.js';
import type { Step } from '../memory/state.js';
import type { StoredEntry } from '../store.js';
import type { TypeRegistry } from '../../entries/types/type-registry.js';
import { commitOf } from './commit-of.js';
import { encodeEntry } from '../entry-codec.js';
import { load } from './load.js';
import type { SpaceFile } from './space-file.js';
import type { Body, TypeRecord } from './protocol.js';

/** The steps that will go to disk together. */
class Group {
  readonly steps: Step[] = [];
  done!: () => void;
  fail!: (error: Error) => void;
  readonly stored = new Promise<void>((done, fail) => Object.assign(this, { done, fail }));
}

/** Group commit: while one batch of steps is being synced, the next one gathers. */
export class DiskJournal implements Journal {
  readonly #file: string;
  /** Each type as the file has it. */
  #storedTypes = new Map<string, TypeRecord>();
  /** The bodies of the entries that are on their way to the file. */
  readonly #bodies = new WeakMap<StoredEntry, Body>();
  #client: Thread<SpaceFile> | undefined;
  #undo: Parameters<Journal['open']>[1] = () => {};
  #gathering: Group | undefined;
  #flushing: Promise<void> | undefined;

  constructor(
    folder: string,
    spaceName: string,
    private readonly types: TypeRegistry,
  ) {
    this.#file = resolve(folder, `${encodeURIComponent(spaceName)}.space`);
  }

  async open(restorer: Restorer, undo: Parameters<Journal['open']>[1]): Promise<void> {
    this.#undo = undo;
    this.#client = new Thread(new URL('./file-thread.js', import.meta.url));
    this.#storedTypes = await load(this.#client, this.#file, this.types, restorer);
  }

  prepare(entry: StoredEntry): void {
    this.#bodies.set(entry, encodeEntry(entry));
  }

  append(steps: readonly Step[]): Promise<void> {
    const group = (this.#gathering ??= new Group());
    for (const step of steps) group.steps.push(step);
    this.#flushing ??= this.#flush();
    return group.stored;
  }

  async close(): Promise<void> {
    await this.#flushing;
    await Promise.allSettled([this.#client?.call('close'), this.#client?.close()]);
  }

  async #flush(): Promise<void> {
    // Whatever else this turn of the event loop writes shares the sync.
    for (await setImmediate(); this.#gathering; await setImmediate()) {
      const group = this.#gathering;
      this.#gathering = undefined;
      try {
        const commit = commitOf(group.steps, this.#bodies, this.#storedTypes);
        await this.#client!.call('commit', commit);
        for (const [name, record] of commit.types) this.#storedTypes.set(name, record);
        group.done();
      } catch (cause) {
        this.#fail(group, new StorageError(`Cannot write to ${this.#file}: ${messageOf(cause)}`, { cause }));
      }
    }
    this.#flushing = undefined;
  }

  /** The steps gathered meanwhile may build on the failed ones, so they fail too. */
  #fail(failed: Group, error: StorageError): void {
    const groups = this.#gathering ? [failed, this.#gathering] : [failed];
    this.#gathering = undefined;
    this.#undo(
      groups.flatMap(({ steps }) => steps),
      error,
    );
    for (const group of groups) group.fail(error);
  }
}
