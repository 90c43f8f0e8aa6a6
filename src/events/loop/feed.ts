import type { EntryId } from '../../space/entry-metadata.js';
import type { Delivery as SpaceDelivery, ParkedEntry, Parking as SpaceParking, Settlement } from '../../space/inbox.js';
import type { Transaction } from '../../space/transaction.js';

export type Delivery = Omit<SpaceDelivery, 'stored'>;

export type Parking = SpaceParking<Delivery>;
export type Leftovers = Settlement<Delivery>;

/** What a container has yet to finish, batches in flight included. */
export interface Backlog {
  readonly entries: number;
  /** When the oldest of them was written. */
  readonly oldestAt: Date | undefined;
}

/** Where a container's work comes from. What a transaction has claimed comes back unless it is settled. */
export interface Feed {
  /** The longest that an idle loop may rely on being woken, in milliseconds. */
  readonly longestWait: number;
  /** Whether work that has not been delivered is gone after a stop. */
  readonly volatile: boolean;
  /** Fails if the template is unusable. Afterwards `wake` is called whenever there may be new work. */
  open(wake: () => void): Promise<void>;
  /** Lets no new work in. */
  close(): void;
  /** Asks a dynamic template again. */
  refresh(): Promise<void>;
  begin(): Transaction;
  claim(transaction: Transaction, max: number): Promise<Delivery[]>;
  settle(transaction: Transaction, leftovers: Leftovers): Promise<void>;
  hasWork(): Promise<boolean>;
  measure(): Promise<Backlog>;
  selectedTypeName(): Promise<string>;
  parked(): Promise<ParkedEntry[]>;
  parkedCount(): number;
  /** Whether its space is a backup, on which the container claims nothing. */
  readonly standingBy: boolean;
  replay(ids?: readonly EntryId[]): Promise<number>;
  discard(ids?: readonly EntryId[]): Promise<number>;
}

/** One call of user code under one transaction. */
export interface Batch {
  readonly transaction: Transaction;
  readonly deliveries: readonly Delivery[];
  /** Claimed by the same transaction, but not handed over. */
  readonly passedOver: readonly Delivery[];
  /** Set for a probe, which is sent to learn whether the target is up: how far down the queue it was found. */
  readonly probeDepth?: number;
  /** Work that goes entry by entry keeps its position here, which saves halving when it fails. */
  position?: number;
  /** The entries whose call failed, and whose exception handler then returned. */
  letGo?: Delivery[];
}
