import type { Predicate } from '../../query/predicate.js';
import type { QueryError } from '../../query/query-error.js';
import type { BoundQuery, Properties } from '../../query/syntax.js';
import type { EntryId } from '../entries/entry-metadata.js';
import type { LedgerLine } from './ledger.js';
import type { OutboxRule } from './outbox.js';
import type { MaybePromise } from '../../common/maybe-promise.js';
import type { Transaction } from '../transactions/transaction.js';
import type { SpaceType } from '../entries/types/space-type.js';

/** An entry on its way in. Its properties are the space's own copy, and never change from here on. */
export interface Draft {
  readonly type: SpaceType;
  readonly id: EntryId;
  readonly properties: Properties;
  /** Whether it was written as an instance of a class rather than as a document. */
  readonly isInstance: boolean;
  readonly isFlat: boolean;
  readonly bytes: number;
  /** The version that the writer last saw, or 0 for none. */
  readonly version: number;
}

/** One version of an entry. */
export interface StoredEntry extends Draft {
  readonly stamp: number;
  /** The entry's place in write order, which an update keeps. */
  readonly sequence: number;
  readonly expiresAt: number | undefined;
  /** Whether this version is known to have been claimed before. */
  readonly redelivered: boolean;
  markRedelivered(): void;
}

/** Entries of a type and its subtypes that meet a query. */
export interface Selection {
  readonly type: SpaceType;
  readonly query: BoundQuery;
  /** True for a match, and for an entry that the query cannot be decided for. */
  readonly test: Predicate;
  /** Says why the query cannot be decided for an entry that passes `test`, if it cannot. */
  readonly faultIn?: ((properties: Properties) => QueryError | undefined) | undefined;
  /** Entries that a container does not want now. A grouped search also skips what follows one in its group. */
  readonly skip?: (entry: StoredEntry) => boolean;
  /** Asks for write order. */
  readonly fifo: boolean;
  /** Asks for write order within each group, and holds the groups found. */
  readonly grouped: boolean;
  /** The container that asks. Its groups stay held from its other consumers, however its template changes. */
  readonly consumer: string | undefined;
}

export type Isolation = 'repeatable-read' | 'read-committed' | 'dirty-read';

/**
 * What a call does to the entries that it finds. `look` locks nothing, and sees the committed version of every entry
 * but those that another transaction has taken and not written again. `repeatable-read` comes only with a transaction.
 */
export type Access = Isolation | 'look' | 'exclusive-read' | 'take';

export type WriteMode = 'update-or-write' | 'write-only' | 'update-only' | 'partial-update';

export interface Call {
  /** Without one, the call commits by itself. */
  readonly transaction: Transaction | undefined;
  /** How long to wait, in milliseconds. */
  readonly timeout: number;
  readonly signal?: AbortSignal | undefined;
}

export interface FindCall extends Call {
  readonly access: Access;
  readonly max: number;
  /**
   * For a read that locks: how many milliseconds to wait while it has fewer than `max` entries and another transaction
   * keeps it from a committed match that is not taken. It then throws an EntryLockedError. Absent or 0 passes them over.
   */
  readonly lockTimeout?: number;
}

/** Sees each entry as it was last committed, whoever holds it, and locks nothing. */
export const AS_COMMITTED: FindCall = { transaction: undefined, timeout: 0, access: 'read-committed', max: Infinity };

export interface WriteCall extends Call {
  readonly mode: WriteMode;
  /** In milliseconds. 0 keeps the expiry of the entry that is updated. */
  readonly lease: number;
  /** Without it, a store may leave `previous` out of its answer. */
  readonly returnPrevious?: boolean | undefined;
}

export interface Written {
  readonly entry: StoredEntry;
  readonly previous: StoredEntry | undefined;
}

export interface Parking {
  readonly entry: StoredEntry;
  /** The name of the container that gave up on the entry. */
  readonly lot: string;
  readonly error: Error;
  readonly attempts: number;
  readonly parkedAt: Date;
}

/** Claimed entries that a commit does not simply count as taken. */
export interface Exceptions {
  /** They go back. */
  readonly release?: readonly StoredEntry[];
  readonly park?: readonly Parking[];
  /** They leave, and the ledger counts them under these names. */
  readonly archived?: readonly StoredEntry[];
  readonly letGo?: readonly StoredEntry[];
}

/** A committed write (no `before`), update, or removal (no `after`). */
export interface Change {
  readonly before: StoredEntry | undefined;
  readonly after: StoredEntry | undefined;
  readonly expired?: boolean;
}

/** How a store would answer a query on one type. */
export interface QueryPlan {
  readonly typeName: string;
  /** The paths of each index used, such as `Processed, Timestamp`. None means that every entry is looked at. */
  readonly indexes: readonly string[];
  /** How many entries are looked at to find all matches. */
  readonly examined: number;
  readonly matched: number;
}

/**
 * Where a space keeps its entries. Every call works on a batch. Under a transaction a take is a claim:
 * the entries are hidden until `commit` removes them or `rollback` puts them back. A call whose wait for a lock would
 * close a circle of waiting transactions dooms its own at once, with a TransactionConflictError.
 */
export interface SpaceStore {
  /** Writes in order. A draft that is refused has its error in its place, and does not stop the others. */
  write(drafts: readonly Draft[], call: WriteCall): MaybePromise<(Written | Error)[]>;
  /** Waits, if the call has a timeout, until at least one entry can be had. */
  find(selection: Selection, call: FindCall): MaybePromise<readonly StoredEntry[]>;
  findByIds(type: SpaceType, ids: readonly EntryId[], call: FindCall): MaybePromise<(StoredEntry | undefined)[]>;
  /** Locks nothing, and never waits. */
  count(selection: Selection, call: FindCall): Promise<number>;
  /** Replaces every match by its revision, all or none, and resolves to their number. */
  revise(selection: Selection, revision: (entry: StoredEntry) => Draft, call: WriteCall): Promise<number>;
  commit(transaction: Transaction, exceptions?: Exceptions): Promise<void>;
  rollback(transaction: Transaction): Promise<void>;

  /** Builds the indexes that types have declared since the last call. */
  applyTypes(): Promise<void>;
  /** Says that a selection will be asked for again and again, with other parameters perhaps. */
  expect(selection: Selection): void;
  explain(selection: Selection): Promise<QueryPlan[]>;

  /** Calls `wake` whenever a match may have come free. Returns the way to stop. */
  watch(selection: Selection, wake: () => void): () => void;
  /** Whether any match is free or held, other than behind a parked entry of its group. */
  hasWork(selection: Selection): Promise<boolean>;
  /** `onMissed` is told how many changes could not be passed on, as over a broken connection. */
  subscribe(listener: (change: Change) => void, onMissed?: (changes: number) => void): () => void;
  /**
   * Makes writes and changes of a type and its subtypes wait as they do for room, and end in a SpaceFullError that
   * gives the reason. Those of an `unpausable` transaction go on. Returns the way to resume.
   */
  pauseWriters(type: SpaceType, reason: string): () => void;

  /** A line for each type, all as of one moment in each partition. */
  ledger(): Promise<LedgerLine[]>;

  parked(lot: string): Promise<Parking[]>;
  parkedCount(lot: string): number;
  /** How many entries are parked under each container's name. */
  parkedCounts(): Promise<Map<string, number>>;
  /**
   * Puts parked entries back, without their leases, or drops them, and resolves to their number. A version that a
   * newer one in the space supersedes is not put back and not in that number: it leaves as replaced.
   */
  unpark(lot: string, ids: readonly EntryId[] | undefined, fate: 'replay' | 'discard'): Promise<number>;

  /** In the store of one partition: says that it is loaded, and which changes to record from now on. */
  serve?(outbox: OutboxRule | undefined): Promise<void>;
  /** In a store that other processes share: reads the types that they have declared. */
  learnTypes?(): Promise<void>;
  /** In a store whose changes reach subscribers late: resolves once those made so far have. */
  caughtUp?(): Promise<void>;
  /** On a grid: a number that changes whenever subscribers may have missed a change. */
  readonly lapses?: number;
  /** In a store in this process: the committed entries of a type, to be gone through while they change. */
  walk?(type: SpaceType): Iterable<StoredEntry>;
  /** In a store of several partitions, which transactions enlist in its place: whether this is one of them. */
  includes?(store: SpaceStore): boolean;
  /** In a store of several partitions: the store of each. */
  readonly stores?: readonly SpaceStore[];
  /** In a partitioned store: a generated id that, as a routing value, suits the caller. */
  newId?(transaction: Transaction | undefined): string;

  /** How many entries there are, held and parked ones included. */
  readonly size: number;
  close(): Promise<void>;
}

export function selects({ type, test }: Selection, entry: StoredEntry): boolean {
  return (entry.type === type || entry.type.lineage.includes(type.name)) && test(entry.properties);
}

/** Comes before found entries are taken or locked. A container is given such an entry, and parks it. */
export function assertComparable({ faultIn, consumer }: Selection, found: readonly StoredEntry[]): void {
  if (!faultIn || consumer !== undefined) return;
  for (const { properties } of found) {
    const fault = faultIn(properties);
    if (fault) throw fault;
  }
}

/** Whether a call takes or locks what it finds. */
export function locks({ access, transaction }: FindCall): boolean {
  return (
    access === 'take' || (transaction !== undefined && (access === 'exclusive-read' || access === 'repeatable-read'))
  );
}

/** Each index slows every write, so templates whose shape keeps changing cannot add them without end. */
export const MOST_INDEXES = 24;
