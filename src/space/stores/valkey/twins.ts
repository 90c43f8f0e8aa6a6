import { getOrAdd } from '../../../common/collections.js';
import { EntryRejectedError } from '../../../common/faults.js';
import type { RecordedChange } from '../../../connectors/tables.js';
import { keyOfId } from '../../../query/ids.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import { isRoutedById } from '../cluster/routing.js';
import { AS_COMMITTED, type EntryStore } from '../store.js';
import type { Grid } from './grid.js';
import type { Partition } from './partition.js';
import { escaped, idKeyOf } from './sort-key.js';

/** The last change of an id in a batch, and the record that it has removed. */
type Removal = { readonly change: RecordedChange; readonly record: string };
type Removals = ReadonlyMap<SpaceType, readonly Removal[]>;

/**
 * Twins are entries with one id in two partitions, which a type that is routed by another property can have. They share
 * a row, and each partition writes behind on its own, so removing one must not cost the other its row.
 */
export class Twins {
  constructor(
    private readonly grid: Grid,
    private readonly store: EntryStore,
    private readonly partition: Partition,
  ) {}

  /**
   * Sends a batch of this partition's changes, but for the removals of entries that have
   * a twin. Every twin is then written behind anew, since one may have come, or been overwritten, in the meantime.
   */
  async send(
    batch: readonly RecordedChange[],
    recordBefore: (change: RecordedChange) => unknown,
    send: (changes: RecordedChange[]) => Promise<void>,
  ): Promise<void> {
    const removals = this.#removalsIn(batch, recordBefore);
    const spared = await this.#withTwin(removals, (other, type, some) => other.#find(type, some));
    const restate = () => this.#withTwin(removals, (other, type, some) => other.#restate(type, some));
    const rest = batch.filter((change) => !spared.has(change));
    let rejection: EntryRejectedError | undefined;
    try {
      if (rest.length > 0) await send(rest);
    } catch (error) {
      // One that names its changes says that the others are stored, and those will not come again.
      if (!(error instanceof EntryRejectedError && error.rejections)) throw error;
      rejection = error;
    }
    const standing = await restate();
    const orphaned = [...spared].filter((change) => !standing.has(change));
    if (orphaned.length > 0) await send(orphaned).finally(restate);
    if (rejection) throw rejection;
  }

  #removalsIn(batch: readonly RecordedChange[], recordBefore: (change: RecordedChange) => unknown): Removals {
    const last = new Map<SpaceType, Map<unknown, Removal>>();
    for (const change of this.grid.partitions > 1 ? batch : []) {
      const type = this.grid.types.of(change.typeName);
      if (isRoutedById(type)) continue;
      const removals = getOrAdd(last, type, () => new Map());
      if (change.operation !== 'remove') removals.delete(keyOfId(change.id));
      else removals.set(keyOfId(change.id), { change, record: recordBefore(change) as string });
    }
    return new Map([...last].flatMap(([type, all]) => (all.size > 0 ? [[type, [...all.values()]]] : [])));
  }

  async #withTwin(
    removals: Removals,
    ask: (other: Twins, type: SpaceType, removals: readonly Removal[]) => Promise<Removal[]>,
  ): Promise<Set<RecordedChange>> {
    const asked = [...removals].flatMap(([type, some]) =>
      this.grid.stores.filter(({ twins }) => twins !== this).map(({ twins }) => ask(twins, type, some)),
    );
    return new Set((await Promise.all(asked)).flat().map(({ change }) => change));
  }

  async #find(type: SpaceType, removals: readonly Removal[]): Promise<Removal[]> {
    const ids = removals.map(({ change }) => change.id);
    const found = await this.store.findByIds(type, ids, AS_COMMITTED);
    return removals.filter((_, place) => found[place]?.type === type);
  }

  async #restate(type: SpaceType, removals: readonly Removal[]): Promise<Removal[]> {
    const records = removals.flatMap(({ change, record }) => [idKeyOf(change.id), record]);
    const options = { records, durable: true };
    const places = await this.partition.run<number[]>('restate', { type: escaped(type.name) }, options);
    return places.map((place) => removals[place - 1]!);
  }
}
