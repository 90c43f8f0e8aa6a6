import { keyOfId } from '../../../query/ids.js';
import type { Call, Change, StoredEntry } from '../store.js';
import { WaitingRoom } from '../waiting.js';
import { type Blockers, watchingForDeadlock } from './deadlocks.js';
import type { Journal } from './journal.js';
import { type State, News, type Step } from './state.js';

/** What a waiting read or take, or a watching container, is after. */
export interface Interest {
  readonly grouped: boolean;
  wants(entry: StoredEntry): boolean;
}

interface Watcher extends Interest {
  wake(): void;
}

/** Passes the state's news on: to the disk, to subscribers, and to the calls that wait. */
export class Announcer {
  readonly finders = new WaitingRoom<Interest>();
  readonly waitingForLock = new WaitingRoom<undefined>();
  readonly waitingForRoom = new WaitingRoom<undefined>();
  readonly waitingForListener = new WaitingRoom<undefined>();
  readonly watchers = new Set<Watcher>();
  readonly subscribers = new Set<(change: Change) => void>();
  /** Resolves once subscribers have heard of every step so far. The disk stores steps in order. */
  notified: Promise<void> = Promise.resolve();

  readonly #untold: News[] = [];

  constructor(
    private readonly state: State,
    private readonly journal: Journal | undefined,
  ) {}

  /** Ends an operation. On a durable space it returns the promise that the operation's steps are on disk. */
  announce(): Promise<void> | undefined {
    const { news } = this.state;
    this.state.news = new News();
    const stored = news.steps.length > 0 ? this.journal?.append(news.steps) : undefined;
    // The caller hears of a failure. Subscribers hear nothing, as the steps are undone.
    const notified = stored?.then(
      () => this.#notify(news.steps),
      () => {},
    );
    if (notified) this.notified = notified;
    if (!this.#hasAudience(news)) return stored;
    // A call that is woken makes news of its own, which waits its turn.
    if (this.#untold.push(news) === 1) {
      try {
        for (const next of this.#untold) this.#tell(next);
      } finally {
        this.#untold.length = 0;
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
    for (const room of [this.finders, this.waitingForLock, this.waitingForRoom, this.waitingForListener])
      room.failAll(error);
  }

  #hasAudience({ holdEnded, roomFreed }: News): boolean {
    return holdEnded || roomFreed || this.finders.size + this.watchers.size + this.subscribers.size > 0;
  }

  #tell(news: News): void {
    if (!this.journal) this.#notify(news.steps);
    if (news.holdEnded) for (const waiter of this.waitingForLock) waiter.retry();
    let { entries } = news;
    const concerns = (interest: Interest): boolean =>
      (interest.grouped && news.groupFreed) || entries.some((entry) => interest.wants(entry));
    for (const waiter of this.finders) {
      if (entries.length === 0 && !news.groupFreed) break;
      if (concerns(waiter.topic) && waiter.retry()) entries = entries.filter((entry) => this.#isStillThere(entry));
    }
    for (const watcher of this.watchers) if (concerns(watcher)) watcher.wake();
    if (news.roomFreed) this.state.capacity.announceRoom();
  }

  #notify(steps: readonly Step[]): void {
    for (const subscriber of this.subscribers) for (const step of steps) if (!step.parked) subscriber(step);
  }

  #isStillThere(entry: StoredEntry): boolean {
    const table = this.state.tables.of(entry.type);
    const hold = table.holdOn(entry);
    return hold ? hold.pending === entry || hold.committed === entry : table.committed.get(keyOfId(entry.id)) === entry;
  }
}
