import type { SpaceUnitError } from '../../../common/errors.js';
import type { MaybePromise } from '../../../common/maybe-promise.js';
import type { TypeRegistry } from '../../entries/types/type-registry.js';
import type { Transaction } from '../../transactions/transaction.js';
import type { Call, FindCall, Selection, StoredEntry, TransactionParticipant } from '../store.js';
import { Capacity } from './capacity.js';
import { Claims } from './claims.js';
import { Dispatcher } from './dispatcher.js';
import { Eviction } from './evicted/eviction.js';
import { type Turns, Unfinished } from './evicted/turns.js';
import { Finder } from './finder.js';
import type { Journal } from './journal.js';
import { Leases } from './leases.js';
import { Parkings } from './parkings.js';
import { assertParkedFit } from './recovery.js';
import { State } from './state.js';
import { Tables } from './tables.js';
import { Upgrader } from './upgrader.js';
import { Writer } from './writer.js';

export interface MemoryStoreOptions {
  readonly name: string;
  readonly types: TypeRegistry;
  readonly capacity: number;
  readonly capacityBytes: number | undefined;
  readonly journal: Journal | undefined;
  readonly evictsAtOnce?: boolean | undefined;
}

/** The parts of one memory store, and the way in that all of its calls take. */
export class Parts {
  readonly leases = new Leases(() => this.catchUp());
  readonly state: State;
  readonly claims: Claims;
  readonly finder: Finder;
  readonly writer: Writer;
  readonly dispatcher: Dispatcher;
  /** Only a space with a journal has it. */
  readonly eviction: Eviction | undefined;
  closed: SpaceUnitError | undefined;
  /** Until the journal has handed over all that it has, no lease may end and nothing may be upgraded. */
  isLoading = false;
  /** While entries on disk are being upgraded, which calls wait for. */
  upgrading: Promise<void> | undefined;
  readonly #upgrader: Upgrader | undefined;

  constructor(
    { name, types, capacity, capacityBytes, journal, evictsAtOnce = false }: MemoryStoreOptions,
    private readonly store: TransactionParticipant,
  ) {
    const room = new Capacity(capacity, capacityBytes, () => this.dispatcher.serveWriters());
    if (journal) room.addLimit(journal.limit);
    const state = (this.state = new State(new Tables(types, this.leases), new Parkings(), room));
    this.claims = new Claims(state);
    this.finder = new Finder(state, this.claims);
    this.writer = new Writer(name, state, this.claims, journal);
    this.dispatcher = new Dispatcher(state, journal, (stored) => this.eviction?.evictor.after(stored));
    if (!journal) return;
    this.#upgrader = new Upgrader(name, types, state);
    this.eviction = new Eviction({
      name,
      state,
      journal,
      evictsAtOnce,
      finder: this.finder,
      sweep: () => this.catchUp(),
      notified: () => this.dispatcher.notified,
      wakeContainers: () => this.dispatcher.watchers.forEach((watcher) => watcher.wake()),
    });
  }

  enter(transaction?: Transaction, writes = false): void {
    if (this.closed) throw this.closed;
    transaction?.enlist(this.store, writes);
    this.catchUp();
  }

  /** Follows new declarations, and removes the entries whose lease is over. */
  catchUp(): void {
    if (this.closed || this.isLoading) return;
    const { state } = this;
    if (state.tables.catchUp()) {
      this.#upgrader?.catchUp();
      state.parkings.regroup();
    }
    for (let due; (due = this.leases.firstDue());) state.commitAtOnce({ before: due, after: undefined, expired: true });
    this.eviction?.expiry.catchUp();
    if (state.events.steps.length > 0) void this.dispatcher.dispatch();
    if (this.#upgrader?.isUnfinished && !this.upgrading) {
      // The calls that wait for it hear of a failure, and the next one tries again.
      (this.upgrading = this.#finishUpgrade(this.#upgrader).finally(() => (this.upgrading = undefined))).catch(
        () => {},
      );
    }
  }

  /** Makes a call that may have to read the disk, in as many attempts as that takes. Without a disk there are no `turns`. */
  inTurns<C extends Call, T>(call: C, attempt: (call: C, turns?: Turns) => MaybePromise<T>): MaybePromise<T> {
    if (!this.eviction) return attempt(call);
    const turns = this.eviction.newTurns();
    return turns.run(call, (call) => {
      this.enter();
      if (this.upgrading) throw new Unfinished(this.upgrading);
      return attempt(call, turns);
    });
  }

  /** What a call may have. With `recalls` they are all in memory afterwards. Without it, a call that locks must acquire them next. */
  matches(selection: Selection, call: FindCall, turns: Turns | undefined, recalls?: boolean): StoredEntry[] {
    return turns
      ? this.eviction!.finder.matches(selection, call, turns, recalls)
      : this.finder.matches(selection, call);
  }

  async #finishUpgrade(upgrader: Upgrader): Promise<void> {
    while (upgrader.isUnfinished) {
      await this.dispatcher.notified;
      if (this.closed) throw this.closed;
      this.eviction!.evictor.evictNow();
      assertParkedFit(this.state.parkings);
      upgrader.proceed();
      await this.dispatcher.dispatch();
    }
  }
}
