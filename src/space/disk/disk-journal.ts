import { resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { messageOf } from '../../common/errors.js';
import { StorageError } from '../errors.js';
import type { Journal } from '../memory/journal.js';
import type { Step } from '../memory/state.js';
import { advanceStampsPast } from '../stamp.js';
import type { StoredEntry } from '../store.js';
import type { SpaceType } from '../types/space-type.js';
import type { TypeRegistry } from '../types/type-registry.js';
import { commitOf, restoreType } from './commit-of.js';
import { decodeEntry, decodeParking, encodeEntry } from './entry-codec.js';
import { FileClient } from './file-client.js';
import type { Body } from './protocol.js';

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
  /** The description of each type as the file has it. */
  readonly #storedTypes = new Map<string, string>();
  /** The bodies of the entries that are on their way to the file. */
  readonly #bodies = new WeakMap<StoredEntry, Body>();
  #client: FileClient | undefined;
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

  async open(restore: (step: Step) => void, undo: Parameters<Journal['open']>[1]): Promise<void> {
    this.#undo = undo;
    this.#client = new FileClient();
    try {
      await this.#load(this.#client, restore);
    } catch (cause) {
      throw new StorageError(`Cannot open ${this.#file}: ${messageOf(cause)}`, { cause });
    }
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
    await this.#client?.close();
  }

  async #load(client: FileClient, restore: (step: Step) => void): Promise<void> {
    const { types, parkings, lastStamp } = await client.call('open', this.#file);
    advanceStampsPast(lastStamp);
    const met = new Map<string, SpaceType>();
    const typeNamed = (name: string): SpaceType =>
      met.get(name) ?? met.set(name, restoreType(this.types, name, types.get(name)!)).get(name)!;
    let page = await client.call('page', 0);
    while (page.length > 0) {
      for (const [sequence, body] of page) {
        const entry = decodeEntry(sequence, body, typeNamed);
        const parking = parkings.get(sequence);
        if (parking === undefined) restore({ before: undefined, after: entry });
        else restore({ before: undefined, after: undefined, parked: decodeParking(parking, entry) });
      }
      page = await client.call('page', page.at(-1)![0]);
    }
  }

  async #flush(): Promise<void> {
    // Whatever else this turn of the event loop writes shares the sync.
    for (await setImmediate(); this.#gathering; await setImmediate()) {
      const group = this.#gathering;
      this.#gathering = undefined;
      try {
        const commit = commitOf(group.steps, this.#bodies, this.#storedTypes);
        await this.#client!.call('commit', commit);
        for (const [name, description] of commit.types) this.#storedTypes.set(name, description);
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
