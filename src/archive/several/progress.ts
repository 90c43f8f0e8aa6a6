import { setImmediate as nextTurn } from 'node:timers/promises';
import { groupBy } from '../../common/collections.js';
import { KeyedMutex } from '../../common/keyed-mutex.js';
import { consumerOf, type ContainerSettings, namesInUse } from '../../events/containers/container-options.js';
import { type Marks, marksOf } from '../../query/marks.js';
import { EmbeddedSpace } from '../../space/api/embedded-space.js';
import type { Selection } from '../../space/api/space-consumer.js';
import { partitionOfDraft } from '../../space/stores/cluster/routing.js';
import {
  AS_COMMITTED,
  type Parking,
  partitionsOf,
  type SpaceStore,
  type StoredEntry,
} from '../../space/stores/store.js';
import type { Transaction } from '../../space/transactions/transaction.js';
import { narrowed, type Verdict, verdictOn } from './answers.js';
import { Lease } from './lease.js';

/** Keeps one archive's large batch from holding up the others, and a grid's server. */
const MOST_PER_COMMIT = 5000;

/** Marks to add to a version, if that is still the entry's. */
export interface Note {
  readonly stored: StoredEntry;
  readonly marks: Marks;
}

/**
 * What the archives of one container share. Each has a lane: a container of its own that reads the matches which lack its
 * answer, and locks nothing while its handler works. An answer is stored as a mark on the entry. The commit that brings the
 * last one removes the entry instead, or parks it if an archive has refused it.
 */
export class Progress {
  readonly lanes: readonly string[];
  /** Set where other processes may run the container on the same entries, as no lock keeps lanes apart. */
  readonly lease: Lease | undefined;
  /** The entries that have left the space with every answer. */
  readonly left = { archived: 0, letGo: 0 };
  readonly #mutex = new KeyedMutex<Progress>();
  #gathering: { notes: Note[]; committed: Promise<void> } | undefined;
  #catchingUp: Promise<void> | undefined;

  constructor(
    private readonly options: ContainerSettings,
    private readonly name: string,
    archives: readonly string[],
  ) {
    const { space, clustered } = options.gigaSpace;
    const partition = space instanceof EmbeddedSpace && !clustered ? space.instance : 'all';
    this.lanes = archives.map((archive) => `${name}/${archive}`);
    const isShared = partition === 'all' || !options.activeWhenPrimary;
    this.lease = isShared ? new Lease(space, `archives:${partition}:${name}`) : undefined;
  }

  archiveOf(lane: string): string {
    return lane.slice(this.name.length + 1);
  }

  /** Runs `look` between commits, which hide their entries for a moment, so that none is overtaken or read twice. */
  betweenCommits<T>(look: () => Promise<T>): Promise<T> {
    return this.#mutex.run(this, look);
  }

  /** Resolves when the notes are durable. One for an entry that has changed, or that another transaction holds, is dropped. */
  async record(notes: readonly Note[]): Promise<void> {
    for (let at = 0; at < notes.length; at += MOST_PER_COMMIT) {
      const group = (this.#gathering ??= { notes: [], committed: this.#mutex.run(this, () => this.#commitGathered()) });
      group.notes.push(...notes.slice(at, at + MOST_PER_COMMIT));
      await group.committed;
    }
  }

  /** Settles what a run with other archives has left. It is done once, until `lapse`. */
  catchUp(select: () => Promise<Selection>): Promise<void> {
    return (this.#catchingUp ??= this.#catchUp(select).catch((error: unknown) => {
      this.lapse();
      throw error;
    }));
  }

  /** Says that another process, perhaps with other archives, has the entries now. */
  lapse(): void {
    this.#catchingUp = undefined;
  }

  async #catchUp(select: () => Promise<Selection>): Promise<void> {
    const { gigaSpace } = this.options;
    const { store } = gigaSpace;
    for (const owner of (await store.parkedCounts()).keys()) {
      const isFormerLane = owner.startsWith(`${this.name}/`) && !namesInUse(gigaSpace).has(owner);
      if (isFormerLane || owner === this.name) await store.unpark(owner, undefined, 'replay');
    }
    const answered = { ...narrowed(await select(), this.lanes, true), fifo: false, grouped: false };
    for await (const page of store.pages(answered, AS_COMMITTED)) {
      await this.record(page.map((stored) => ({ stored, marks: {} })));
    }
  }

  async #commitGathered(): Promise<void> {
    // Answers that come together share a commit, and an entry that gets all of them needs no mark.
    await nextTurn();
    const { notes } = this.#gathering!;
    this.#gathering = undefined;
    const stores = partitionsOf(this.options.gigaSpace.store);
    const storeOf = ({ stored }: Note) =>
      stores[stores.length > 1 ? (partitionOfDraft(stored, stores.length) as number) : 0]!;
    for (const [store, own] of groupBy(notes, storeOf)) {
      const transaction = consumerOf(this.options, this.name).begin({});
      await this.#commit(store, own, transaction).finally(() => transaction.rollback());
    }
  }

  async #commit(store: SpaceStore, notes: readonly Note[], transaction: Transaction): Promise<void> {
    const [release, archived, letGo]: [StoredEntry[], StoredEntry[], StoredEntry[]] = [[], [], []];
    const [park, mark] = [[] as Parking[], new Map<StoredEntry, Marks>()];
    const byStamp = groupBy(notes, ({ stored }) => stored.stamp);
    for (const entry of await take(store, notes, transaction)) {
      const added = byStamp.get(entry.stamp)?.map(({ marks }) => marks);
      const verdict = added && verdictOn(Object.assign({}, marksOf(entry.properties), ...added) as Marks, this.lanes);
      if (verdict && 'marks' in verdict) mark.set(entry, verdict.marks);
      if (!verdict || verdict.fate === 'wait') release.push(entry);
      else if (verdict.fate === 'park') park.push(this.#parkingOf(entry, verdict));
      else (verdict.fate === 'archived' ? archived : letGo).push(entry);
    }
    await transaction.settle({ concerns: () => true, release, park, archived, letGo, mark });
    this.left.archived += archived.length;
    this.left.letGo += letGo.length;
  }

  /** It is filed under the first lane that refused it, and its error names them all. */
  #parkingOf(entry: StoredEntry, { refusals }: Verdict & { fate: 'park' }): Parking {
    const [containerName, { name, attempts }] = refusals[0]!;
    const reasons = refusals.map(([lane, { message }]) => `${this.archiveOf(lane)}: ${message}`);
    const error = Object.assign(new Error(reasons.join('; ')), { name });
    return { entry, containerName, error, attempts, parkedAt: new Date() };
  }
}

/** The present versions of these ids, as far as they are free. Readers go on seeing them. */
async function take(store: SpaceStore, notes: readonly Note[], transaction: Transaction): Promise<Set<StoredEntry>> {
  const call = { transaction, timeout: 0, access: 'take', updating: true, max: Infinity } as const;
  const taken = new Set<StoredEntry>();
  for (const [type, ofType] of groupBy(notes, ({ stored }) => stored.type)) {
    for (let ids = ofType.map(({ stored }) => stored.id); ids.length > 0;) {
      const found = await store.findByIds(type, ids, call);
      for (const entry of found) if (entry) taken.add(entry);
      // An entry of a subtype may have the same id, and be found first.
      ids = ids.filter((_, at) => found[at] && found[at].type !== type);
    }
  }
  return taken;
}
