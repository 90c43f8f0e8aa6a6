import { randomBytes } from 'node:crypto';
import { StorageError, TransactionError } from '../../errors.js';
import type { FindCall, StoredEntry } from '../store.js';
import { type Partition, Stale } from './partition.js';

/** For how many milliseconds beyond the grid's timeout a take holds entries that it has not confirmed. */
const HOLD_MARGIN = 5000;
const TAKES_ALL = { begun: true, exits: {}, archived: {}, release: {}, park: {} };

type Ending = [step: 'commit' | 'rollback', json: object];

/**
 * Makes takes outside a transaction in two steps. The first holds the entries, and the second removes them once they
 * have arrived. So an outage at any point leaves them in the space or with the caller, and at worst in both.
 */
export class Takes {
  readonly #underWay = new Set<Promise<unknown>>();
  /** What the grid could not be told. */
  readonly #unsent: Ending[] = [];

  constructor(
    private readonly partition: Partition,
    private readonly gridTimeout: number,
  ) {}

  /** `take` runs a step that takes entries, with these terms added to its JSON. */
  run(call: FindCall, take: (terms: object) => Promise<StoredEntry[]>): Promise<StoredEntry[]> {
    if (!call.taken) return take({});
    const taking = this.#holdAndConfirm(call.taken, call.signal, take).finally(() => this.#underWay.delete(taking));
    this.#underWay.add(taking);
    return taking;
  }

  async settled(): Promise<void> {
    await Promise.allSettled(this.#underWay);
  }

  retry(): void {
    for (const ending of this.#unsent.splice(0)) void this.#end(ending);
  }

  async #holdAndConfirm(
    taken: Set<StoredEntry>,
    signal: AbortSignal | undefined,
    take: (terms: object) => Promise<StoredEntry[]>,
  ): Promise<StoredEntry[]> {
    for (;;) {
      signal?.throwIfAborted();
      const id = `${randomBytes(8).toString('hex')},`;
      let entries: StoredEntry[];
      try {
        entries = await take({ transaction: id, left: this.gridTimeout + HOLD_MARGIN });
        if (entries.length === 0) return entries;
        signal?.throwIfAborted();
      } catch (error) {
        if (error instanceof Stale) throw error;
        if (error instanceof TransactionError && error !== signal?.reason) continue;
        const undone = this.#end(['rollback', { id }]);
        if (!(error instanceof StorageError)) await undone;
        throw error;
      }
      for (const entry of entries) taken.add(entry);
      if (await this.#end(['commit', { ...TAKES_ALL, transaction: id }])) return entries;
      for (const entry of entries) taken.delete(entry);
    }
  }

  /** False if the hold had run out. */
  async #end(ending: Ending): Promise<boolean> {
    try {
      await this.partition.run(...ending, { durable: true });
    } catch (error) {
      if (error instanceof TransactionError) return false;
      this.#unsent.push(ending);
    }
    return true;
  }
}
