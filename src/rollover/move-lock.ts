import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { getOrAdd } from '../common/collections.js';
import { KeyedMutex } from '../common/keyed-mutex.js';
import { SharedRecord } from '../space/api/shared-record.js';
import type { Space } from '../space/api/space.js';
import { RolloverError } from './errors.js';

// In milliseconds.
const LEASE = 10_000;
const RENEWAL = 1000;
const POLL = 50;

const locksInProcess = new WeakMap<Space, KeyedMutex<string>>();

/** Resolves if the work may go on with one more step, and rejects if it must end. */
export type Checkpoint = () => Promise<void>;

/** Runs `work` while nothing else moves entries to or from the table. On a grid, a lease keeps other processes out. */
export function withMoveLock<T>(
  space: Space,
  table: string,
  stop: AbortSignal,
  work: (checkpoint: Checkpoint) => Promise<T>,
) {
  return getOrAdd(locksInProcess, space, () => new KeyedMutex()).run(table, async () => {
    stop.throwIfAborted();
    const isShared = space.storeFor(true).onGrid;
    if (!isShared) return work(async () => stop.throwIfAborted());
    const lease = new Lease(new SharedRecord(space, `turn at ${table}`));
    while (!(await lease.acquire())) await sleep(POLL).then(() => stop.throwIfAborted());
    const timer = setInterval(() => void lease.keep().catch(() => {}), RENEWAL);
    try {
      return await work(() => lease.keep().then(() => stop.throwIfAborted()));
    } finally {
      clearInterval(timer);
      await lease.release().catch(() => {});
    }
  });
}

class Lease {
  readonly #holder = randomUUID();
  #renewedAt = 0;
  #renewal: Promise<void> | undefined;

  constructor(private readonly record: SharedRecord<{ holder: string }>) {}

  acquire(): Promise<boolean> {
    this.#renewedAt = performance.now();
    return this.record.replace(0, { holder: this.#holder }, LEASE);
  }

  async keep(): Promise<void> {
    if (performance.now() - this.#renewedAt < RENEWAL / 2) return;
    await (this.#renewal ??= this.#extend(LEASE).finally(() => (this.#renewal = undefined)));
  }

  async release(): Promise<void> {
    await this.#renewal;
    await this.#extend(1);
  }

  async #extend(length: number): Promise<void> {
    const askedAt = performance.now();
    const { content, version = 0 } = (await this.record.read()) ?? {};
    if (content?.holder !== this.#holder || !(await this.record.replace(version, content, length))) {
      throw new RolloverError('This process stalled for so long that its lock on the table expired. Try again.');
    }
    this.#renewedAt = askedAt;
  }
}
