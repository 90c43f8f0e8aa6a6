import { getOrAdd } from '../common/collections.js';
import { EmbeddedSpace } from '../space/api/embedded-space.js';
import type { Space } from '../space/api/space.js';
import type { SpaceType } from '../space/entries/types/space-type.js';
import type { SpaceTypeOptions } from '../space/entries/types/type-options.js';
import { SpaceFullError } from '../space/errors.js';
import type { Draft, SpaceStore } from '../space/stores/store.js';
import { transact, type Transaction } from '../space/transactions/transaction.js';

const companions = new WeakMap<SpaceStore, EmbeddedSpace>();

/**
 * The space that carries executor calls. Without a grid, caller and service end together, so their entries are kept
 * in memory beside the space, where they wait for no disk.
 */
export function executorChannel(space: Space): Space {
  const store = space.storeFor(false);
  if (store.onGrid) return space;
  return getOrAdd(companions, store, () => new EmbeddedSpace({ name: space.name, logger: SILENT }));
}

const SILENT = { debug() {}, info() {}, warn() {}, error() {} };

export function declared(space: Space, options: SpaceTypeOptions): SpaceType {
  const known = space.types.find(options.typeName);
  return known?.routingProperty === undefined ? space.types.declare(options) : known;
}

interface Batch {
  readonly drafts: Draft[];
  readonly outcomes: Promise<unknown[]>;
}

/** Writes requests or answers outside any transaction. Those of one turn of the event loop take one round trip. */
export class BatchWriter {
  readonly #byLease = new Map<number, Batch>();

  constructor(private readonly store: SpaceStore) {}

  async write(draft: Draft, lease: number): Promise<void> {
    const { drafts, outcomes } = getOrAdd(this.#byLease, lease, () => this.#begin(lease));
    const place = drafts.push(draft) - 1;
    let outcome = (await outcomes)[place];
    // Like a container's writes, these may exceed the capacity: the call may be what makes room.
    if (outcome instanceof SpaceFullError) {
      const terms = { timeout: 30, setting: 'remoting', host: this };
      [outcome] = await transact(terms, (transaction) => this.#send([draft], lease, transaction));
    }
    if (outcome instanceof Error) throw outcome;
  }

  #begin(lease: number): Batch {
    const drafts: Draft[] = [];
    const outcomes = new Promise((resolve) => process.nextTick(resolve)).then(() => {
      this.#byLease.delete(lease);
      return this.#send(drafts, lease);
    });
    return { drafts, outcomes };
  }

  async #send(drafts: readonly Draft[], lease: number, transaction?: Transaction): Promise<unknown[]> {
    return this.store.write(drafts, { transaction, timeout: 0, mode: 'write-only', lease });
  }
}
