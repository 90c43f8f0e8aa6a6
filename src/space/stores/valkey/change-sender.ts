import { addAbortListener } from 'node:events';
import { getOrAdd } from '../../../common/collections.js';
import { messageOf } from '../../../common/errors.js';
import { EntryRejectedError } from '../../../common/faults.js';
import type { RecordedChange } from '../../../connectors/tables.js';
import { keyOfId } from '../../../query/ids.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import { isRoutedById } from '../cluster/routing.js';
import { AS_COMMITTED, type EntryStore } from '../store.js';
import type { Grid } from './grid.js';
import type { Partition } from './partition.js';
import { escaped, idKeyOf } from './sort-key.js';

export interface ChangeBatch {
  readonly changes: readonly RecordedChange[];
  /** The record that a change has written, or else removed. */
  recordOf(change: RecordedChange): string;
  /** Aborts if the batch does not commit. */
  readonly signal: AbortSignal;
  send(changes: RecordedChange[]): Promise<void>;
}

type ByType = ReadonlyMap<SpaceType, readonly RecordedChange[]>;

/**
 * Sends a partition's batches for write-behind. Two senders can meet at one row: a deposed primary and its successor, or
 * the partitions of twins, which are entries with one id and two routing values. Whoever may have spoilt a row has its
 * entry restated: recorded again, whole, behind the other changes of its partition.
 */
export class ChangeSender {
  /** @internal Declared, it would make users' compilers look for ioredis, which is optional. */
  constructor(
    private readonly grid: Grid,
    private readonly store: EntryStore,
    private readonly partition: Partition,
  ) {}

  /** The removal of an entry that has a twin is not sent. Twins are looked for again afterwards, as one may have come. */
  async send(batch: ChangeBatch): Promise<void> {
    const isTwinnable = (type: SpaceType) => this.grid.partitions > 1 && !isRoutedById(type);
    const removals = this.#lastOfEachId(
      batch.changes,
      (type, { operation }) => operation === 'remove' && isTwinnable(type),
    );
    const spared = await this.#askOthers(removals, (other, type, some) => other.#find(type, some));
    const restateTwins = () => this.#askOthers(removals, (other, type, some) => other.#restate(type, some, batch));
    let rejection: EntryRejectedError | undefined;
    try {
      await this.#sendPart(batch, (change) => !spared.has(change));
    } catch (error) {
      // One that names its changes says that the others are stored, and those will not come again.
      if (!(error instanceof EntryRejectedError && error.rejections)) throw error;
      rejection = error;
    }
    const standing = await restateTwins();
    const isOrphan = (change: RecordedChange) => spared.has(change) && !standing.has(change);
    if ([...spared].some(isOrphan)) await this.#sendPart(batch, isOrphan).finally(restateTwins);
    if (rejection) throw rejection;
  }

  /** A batch that was sent and does not commit may have come after later ones. One that fails in time is simply repeated. */
  async #sendPart(batch: ChangeBatch, belongs: (change: RecordedChange) => boolean): Promise<void> {
    const changes = batch.changes.filter(belongs);
    if (changes.length === 0) return;
    batch.signal.throwIfAborted();
    const restate = (): void => void this.#restateOwn(changes, batch);
    try {
      await batch.send(changes);
    } catch (error) {
      if (batch.signal.aborted) restate();
      throw error;
    }
    addAbortListener(batch.signal, restate);
  }

  async #restateOwn(changes: readonly RecordedChange[], batch: ChangeBatch): Promise<void> {
    const { name, logger } = this.grid;
    try {
      for (const [type, some] of this.#lastOfEachId(changes, () => true)) await this.#restate(type, some, batch, true);
    } catch (error) {
      const message = `A batch of "${name}" may have been written behind after later ones, and could not be made up for`;
      logger.warn({ space: name, changes: changes.length }, `${message}: ${messageOf(error)}`);
    }
  }

  #lastOfEachId(
    changes: readonly RecordedChange[],
    isWanted: (type: SpaceType, change: RecordedChange) => boolean,
  ): ByType {
    const last = new Map<SpaceType, Map<unknown, RecordedChange>>();
    for (const change of changes) {
      const type = this.grid.types.of(change.typeName);
      if (isWanted(type, change)) getOrAdd(last, type, () => new Map()).set(keyOfId(change.id), change);
      else last.get(type)?.delete(keyOfId(change.id));
    }
    return new Map([...last].flatMap(([type, all]) => (all.size > 0 ? [[type, [...all.values()]]] : [])));
  }

  async #askOthers(
    changes: ByType,
    ask: (other: ChangeSender, type: SpaceType, changes: readonly RecordedChange[]) => Promise<RecordedChange[]>,
  ): Promise<Set<RecordedChange>> {
    const asked = [...changes].flatMap(([type, some]) =>
      this.grid.stores.flatMap(({ changeSender: other }) => (other === this ? [] : ask(other, type, some))),
    );
    return new Set((await Promise.all(asked)).flat());
  }

  /** Those of the changes whose ids are in this partition. */
  async #find(type: SpaceType, changes: readonly RecordedChange[]): Promise<RecordedChange[]> {
    const ids = changes.map(({ id }) => id);
    const found = await this.store.findByIds(type, ids, AS_COMMITTED);
    return changes.filter((_, place) => found[place]?.type === type);
  }

  /** The same, having restated their entries. After a `late` batch, so is the last change of each id that has left. */
  async #restate(
    type: SpaceType,
    changes: readonly RecordedChange[],
    batch: ChangeBatch,
    late = false,
  ): Promise<RecordedChange[]> {
    const records = changes.flatMap((change) => [idKeyOf(change.id), batch.recordOf(change)]);
    const options = { records, durable: true };
    const places = await this.partition.run<number[]>('restate', { type: escaped(type.name), late }, options);
    return places.map((place) => changes[place - 1]!);
  }
}
