import { labelOf } from '../../../query/ids.js';
import { InvalidEntryError, TransactionError } from '../../errors.js';
import { misrouted, partitionOf, reroutedError } from '../cluster/routing.js';
import { AS_COMMITTED, type Draft, type Selection, type StoredEntry, type WriteCall, type Written } from '../store.js';
import { Version } from '../version.js';
import type { Forwarder } from './forwarding/forwarder.js';
import type { Grid } from './grid.js';
import type { Partition } from './partition.js';
import type { Reviser } from './reviser.js';
import type { Writer } from './writer.js';

/** The writes to one partition. It refuses those that belong elsewhere, and forwards those of another's transaction. */
export class RoutedWriter {
  constructor(
    private readonly grid: Grid,
    private readonly number: number,
    private readonly partition: Partition,
    private readonly writer: Writer,
    private readonly reviser: Reviser,
    private readonly forwarder: Forwarder,
  ) {}

  write(drafts: readonly Draft[], call: WriteCall): Promise<(Written | Error)[]> {
    const { partitions } = this.grid;
    if (partitions === 1) return this.writer.write(drafts, call);
    return this.#pinning(call, async () => {
      const refusals = drafts.map((draft) => misrouted(draft, this.number, partitions, 'write'));
      if (drafts.some(({ readUnder }) => readUnder !== undefined)) {
        await Promise.all(drafts.map(async (draft, at) => (refusals[at] ??= await this.#leftBehind(draft, call))));
      }
      const routed = drafts.filter((_, place) => !refusals[place]);
      const written = this.forwarder.concerns(call.transaction)
        ? routed.map((draft) => this.#forward(draft, call))
        : await this.writer.write(routed, call);
      const outcomes = written.values();
      return refusals.map((refusal) => refusal ?? outcomes.next().value!);
    });
  }

  async revise(selection: Selection, revision: (entry: StoredEntry) => Draft, call: WriteCall): Promise<number> {
    const { partitions } = this.grid;
    if (partitions === 1) return this.reviser.revise(selection, revision, call);
    if (this.forwarder.concerns(call.transaction)) {
      const count = await this.grid.stores[this.number]!.count(selection, { ...AS_COMMITTED, signal: call.signal });
      this.forwarder.forward(selection.type, undefined, call);
      return count;
    }
    const reviseInPlace = (entry: StoredEntry): Draft => {
      const draft = revision(entry);
      const refusal = misrouted(draft, this.number, partitions, 'change');
      if (refusal) throw refusal;
      return draft;
    };
    return this.#pinning(call, () => this.reviser.revise(selection, reviseInPlace, call));
  }

  /** A transaction without a partition has this one from the start of the call, so that calls beside it are forwarded. */
  async #pinning<T>({ transaction }: WriteCall, work: () => Promise<T>): Promise<T> {
    const { pins } = this.grid;
    if (!transaction || pins.has(transaction) || this.forwarder.concerns(transaction)) return work();
    pins.set(transaction, this.number);
    try {
      return await work();
    } finally {
      const hasNothing = !this.partition.lockingSession(transaction) && !this.forwarder.forwardsOf(transaction).length;
      if (hasNothing) pins.delete(transaction);
    }
  }

  /** Refuses an entry that was read in another partition and is still there, as the space would have it twice. */
  async #leftBehind(draft: Draft, { transaction }: WriteCall): Promise<InvalidEntryError | undefined> {
    const former = partitionOf(draft.readUnder, this.grid.partitions) ?? this.number;
    if (former === this.number) return undefined;
    const [old] = await this.grid.stores[former]!.findByIds(draft.type, [draft.id], { ...AS_COMMITTED, transaction });
    return old && reroutedError(draft, former, this.number);
  }

  #forward(draft: Draft, call: WriteCall): Written | Error {
    if (call.returnPrevious) {
      return new TransactionError(
        `${labelOf(draft)} is in another partition than its transaction, where it is written after the commit, ` +
          'so returnPrevious cannot be given',
      );
    }
    try {
      this.forwarder.forward(draft.type, draft, call);
    } catch (error) {
      call.transaction!.assertActive();
      return error as Error;
    }
    const expiresAt = call.lease > 0 && call.lease < Infinity ? Date.now() + call.lease : undefined;
    return { entry: new Version(draft, draft.version + 1, 0, 0, expiresAt), previous: undefined };
  }
}
