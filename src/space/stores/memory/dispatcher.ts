import { keyOfId } from '../../../query/ids.js';
import type { Call, Change, StoredEntry } from '../store.js';
import { WaitQueue } from '../wait-queue.js';
import { type Blockers, watchingForDeadlock } from './deadlocks.js';
import type { Journal } from './journal.js';
import { type State, PendingEvents, type Step } from './state.js';

/** What a waiting read or take, or a watching container, is after. */
export interface Interest {
  readonly grouped: boolean;
  wants(entry: StoredEntry): boolean;
}

interface Watcher extends Interest {
  wake(): void;
}

/** Passes the state's events on: to the disk, to subscribers, and to the calls that wait. */
export class Dispatcher {
  readonly finders = new WaitQueue<Interest>();
  readonly waitingForLock = new WaitQueue<undefined>();
  readonly waitingForRoom = new WaitQueue<undefined>();
  readonly waitingForListener = new WaitQueue<undefined>();
  readonly watchers = new Set<Watcher>();
  readonly subscribers = new Set<(change: Change) => void>();
  /** Resolves once subscribers have heard of every step so far. The disk stores steps in order. */
  notified: Promise<void> = Promise.resolve();

  readonly #queued: PendingEvents[] = [];

  constructor(
    private readonly state: State,
    private readonly journal: Journal | undefined,
    private readonly onDispatch: (stored: Promise<void> | undefined) => void,
  ) {}

  /** Ends an operation. On a durable space it returns the promise that the operation's steps are on disk. */
  dispatch(): Promise<void> | undefined {
    const { events } = this.state;
    this.state.events = new PendingEvents();
    const stored = events.steps.length > 0 ? this.journal?.append(events.steps) : undefined;
    this.onDispatch(stored);
    // The caller hears of a failure. Subscribers hear nothing, as the steps are undone.
    const notified = stored?.then(
      () => this.#notify(events.steps),
      () => {},
    );
    if (notified) this.notified = notified;
    if (!this.#hasListeners(events)) return stored;
    // A call that is woken has events of its own, which wait their turn.
    if (this.#queued.push(events) === 1) {
      try {
        for (const next of this.#queued) this.#wake(next);
      } finally {
        this.#queued.length = 0;
      }
    }
    return stored;
  }

  /** Makes `attempt` whenever a lock has ended, until it has a result. Resolves to undefined at the timeout. */
  waitForLocks<T>(call: Call, blockers: Blockers, attempt: () => T | undefined): Promise<T | undefined> {
    let isOver = false;
    return watchingForDeadlock(
      call.transaction,
      () => (isOver ? [] : blockers()),
      (check) => {
        check();
        return this.waitingForLock.wait(undefined, call, () => {
          const result = attempt();
          isOver = result !== undefined;
          return result ?? check();
        });
      },
    );
  }

  serveWriters(): void {
    for (const waiter of this.waitingForRoom) if (!waiter.retry()) break;
  }

  failAll(error: Error): void {
    for (const queue of [this.finders, this.waitingForLock, this.waitingForRoom, this.waitingForListener])
      queue.failAll(error);
  }

  #hasListeners({ lockEnded, roomFreed }: PendingEvents): boolean {
    return lockEnded || roomFreed || this.finders.size + this.watchers.size + this.subscribers.size > 0;
  }

  #wake(events: PendingEvents): void {
    if (!this.journal) this.#notify(events.steps);
    if (events.lockEnded) for (const waiter of this.waitingForLock) waiter.retry();
    let { entries } = events;
    const matters = (interest: Interest): boolean =>
      (interest.grouped && events.groupFreed) || entries.some((entry) => interest.wants(entry));
    for (const waiter of this.finders) {
      if (entries.length === 0 && !events.groupFreed) break;
      if (matters(waiter.topic) && waiter.retry()) entries = entries.filter((entry) => this.#isStillThere(entry));
    }
    for (const watcher of this.watchers) if (matters(watcher)) watcher.wake();
    if (events.roomFreed) this.state.capacity.signalRoom();
  }

  #notify(steps: readonly Step[]): void {
    for (const subscriber of this.subscribers) for (const step of steps) if (!step.parked) subscriber(step);
  }

  #isStillThere(entry: StoredEntry): boolean {
    const table = this.state.tables.of(entry.type);
    const lock = table.lockOn(entry);
    return lock ? lock.pending === entry || lock.committed === entry : table.committed.get(keyOfId(entry.id)) === entry;
  }
}
