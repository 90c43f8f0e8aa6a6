import { idValueOf, keyOfId } from '../../../query/ids.js';
import { indexName, isMultiValued, pathOfProperty } from '../../../query/path.js';
import { planOf } from '../../../query/plan.js';
import type { Condition, Path } from '../../../query/syntax.js';
import { type Key, keyOf } from '../../../query/values.js';
import { type LedgerLine, noCounts } from '../ledger.js';
import type { StoredEntry } from '../store.js';
import type { Transaction } from '../../transactions/transaction.js';
import type { SpaceType } from '../../entries/types/space-type.js';
import { ElementIndex } from './element-index.js';
import type { EvictedTable } from './evicted/evicted-table.js';
import { Lock } from './lock.js';
import { Locks } from './locks.js';
import { IdMap } from './id-map.js';
import type { Leases } from './leases.js';
import { SetMap } from './set-map.js';
import { type Index, type Searchable, SortedIndex, type Visitor } from './sorted-index.js';
import { UniqueValues } from './unique-values.js';

/**
 * The entries of one type. Indexes list only the free ones, those that no transaction holds,
 * so a search never has to step over the work of others.
 */
export class Table {
  /** The committed version of each id, free or held, unless it is evicted. */
  readonly committed = new IdMap();
  /** The entries that are only on disk, once there have been any. */
  evicted: EvictedTable | undefined;
  readonly locks = new Locks(this.committed);
  /** The locks that only readers share, whose entries everybody may still read. */
  readonly shared = new Set<Lock>();
  readonly locksByGroup = new SetMap<Key, Lock>();

  readonly counts = noCounts();
  /** How many entries of this type are parked. */
  parked = 0;

  readonly #indexes = new Map<string, Index>();
  readonly #uniques = new Map<string, UniqueValues>();
  #searchable: readonly Searchable[] | undefined;
  /** The one property that holds the id of every entry, if there is one. */
  #keyProperty: string | undefined;
  #declarationsApplied = 0;

  constructor(
    readonly type: SpaceType,
    private readonly leases: Leases,
  ) {}

  /** How many entries are committed, in memory or only on disk. */
  get size(): number {
    return this.committed.size + (this.evicted?.size ?? 0);
  }

  get uniques(): Iterable<UniqueValues> {
    return this.#uniques.values();
  }

  get ledgerLine(): LedgerLine {
    const { type, counts, size, locks, parked } = this;
    const expired = counts.expired + (this.evicted?.lapsed ?? 0);
    const inFlight = [...locks.values()].filter(({ taken }) => taken).length;
    return { typeName: type.name, ...counts, expired, waiting: size - inFlight, inFlight, parked };
  }

  get indexCount(): number {
    return this.#indexes.size;
  }

  /** Everything that the planner may choose from. */
  get searchable(): readonly Searchable[] {
    const { declaredId, keyedBy, idProperty } = this.type;
    const key = declaredId ? idProperty : keyedBy.size === 1 ? keyedBy.values().next().value : undefined;
    if (this.#searchable && key === this.#keyProperty) return this.#searchable;
    this.#keyProperty = key;
    const byId = key === undefined ? [] : [this.#idIndex(key)];
    return (this.#searchable = [...byId, ...this.#indexes.values()]);
  }

  /** The keys of the only ids that can meet a condition, if it names them. */
  keysIn(condition: Condition): Key[] | undefined {
    const [byId] = this.searchable;
    const lookups = this.#keyProperty === undefined ? undefined : planOf(condition, [byId!]);
    return lookups?.map(({ range }) => keyOf(idValueOf(range.prefix[0])));
  }

  /** The committed version of an id, which is brought back if it is evicted. */
  recall(key: Key): StoredEntry | undefined {
    const entry = this.committed.get(key);
    if (entry || !this.evicted) return entry;
    return this.evicted.recallId(key) > 0 ? this.committed.get(key) : undefined;
  }

  /** The index on these paths, which is built if there is none. */
  index(paths: readonly Path[], unique = false): Index {
    const known = this.#indexes.get(indexName(paths));
    if (known) return known;
    const index = paths.some(isMultiValued) ? new ElementIndex(paths) : new SortedIndex(paths, unique);
    this.scanAll((entry) => (index.add(entry), false));
    this.#indexes.set(indexName(paths), index);
    this.#searchable = undefined;
    return index;
  }

  /** Builds what the type has declared. A unique index that the entries already break is dropped, with an error. */
  applyDeclarations(): void {
    while (this.#declarationsApplied < this.type.indexes.length) {
      const { paths, unique } = this.type.indexes[this.#declarationsApplied++]!;
      if (unique && !this.#uniques.has(indexName(paths))) this.#uniques.set(indexName(paths), this.#guard(paths));
      this.index(paths, unique);
    }
  }

  scanAll(visit: Visitor): boolean {
    return this.committed.some((entry) => !entry.lock && visit(entry));
  }

  lockOn({ id }: Pick<StoredEntry, 'id'>): Lock | undefined {
    return this.locks.size === 0 ? undefined : this.locks.get(keyOfId(id));
  }

  /** Makes a committed entry free. */
  list(entry: StoredEntry): void {
    for (const index of this.#indexes.values()) index.add(entry);
    if (entry.expiresAt !== undefined) this.leases.add(entry);
  }

  unlist(entries: readonly StoredEntry[]): void {
    for (const index of this.#indexes.values()) index.remove(entries);
    for (const entry of entries) if (entry.expiresAt !== undefined) this.leases.remove(entry);
  }

  /** Starts a lock on an id. `committed` is its version, already unlisted, and `sample` tells its group. */
  lock(committed: StoredEntry | undefined, sample: StoredEntry): Lock {
    const lock = new Lock(this, keyOfId(sample.id), committed);
    this.locks.add(lock);
    lock.group = this.type.groupOf(sample.properties);
    if (lock.group !== undefined) this.locksByGroup.add(lock.group, lock);
    return lock;
  }

  endLock(lock: Lock): void {
    this.locks.delete(lock);
    if (lock.readers) this.shared.delete(lock);
    if (lock.group !== undefined) this.locksByGroup.delete(lock.group, lock);
  }

  checkUnique(entry: StoredEntry, transaction: Transaction | undefined): void {
    if (this.#uniques.size === 0) return;
    const isLeaving = (rival: StoredEntry): boolean => {
      const lock = this.lockOn(rival);
      return transaction !== undefined && lock?.owner === transaction && lock.pending !== rival;
    };
    for (const unique of this.#uniques.values()) unique.check(entry, isLeaving);
    this.evicted?.checkUnique(entry);
  }

  /** Makes a version, committed or not, keep its unique values from others. */
  reserve(entry: StoredEntry): void {
    if (this.#uniques.size > 0) for (const unique of this.#uniques.values()) unique.add(entry);
  }

  unreserve(entry: StoredEntry): void {
    if (this.#uniques.size > 0) for (const unique of this.#uniques.values()) unique.remove(entry);
  }

  #guard(paths: readonly Path[]): UniqueValues {
    const guard = new UniqueValues(paths);
    const pending = [...this.locks.values()].flatMap(({ pending }) => pending ?? []);
    for (const entry of [...this.committed.values(), ...pending]) {
      guard.check(entry, () => false);
      guard.add(entry);
    }
    this.evicted?.guard(guard);
    return guard;
  }

  #idIndex(idProperty: string): Searchable {
    return {
      paths: [pathOfProperty(idProperty)],
      ordered: false,
      unique: true,
      scan: ({ prefix }, visit) => {
        const entry = this.committed.get(keyOf(idValueOf(prefix[0])));
        return entry !== undefined && !entry.lock && visit(entry);
      },
    };
  }
}
