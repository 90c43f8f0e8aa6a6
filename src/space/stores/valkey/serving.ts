import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../../common/errors.js';
import type { Logger } from '../../../common/logger.js';
import type { OutboxRule } from '../outbox.js';
import type { GridStore } from '../store.js';
import { encodeServing, type Standing, standingOf } from './load-gate.js';
import { deposedError, type Partition } from './partition.js';
import type { ValkeyStore } from './valkey-store.js';

const FIRST_PAUSE = 250;
const LONGEST_PAUSE = 30_000;

/** A partition that is not ready for clients, as its primary finds it. */
export interface Restoration {
  /** It reaches the partition while all other calls wait. */
  readonly store: GridStore;
  /**
   * Set if the server has lost something. With `own`, what it came back with is from this process's term as the primary,
   * so nobody else has written behind since.
   */
  readonly loss: 'own' | 'foreign' | undefined;
  /** Fires when this process is no longer the primary, or the server loses data again. */
  readonly signal: AbortSignal;
}

export type Restore = (restoration: Restoration) => Promise<void>;

interface ServingOptions {
  readonly partition: Partition;
  /** Names the partition in messages. */
  readonly label: string;
  readonly logger: Logger;
  /** Makes a second store of the partition, which is never opened. */
  readonly newStore: () => ValkeyStore;
  /** Makes the calls of this process wait whenever the partition is not ready. */
  readonly guard: () => void;
}

/**
 * Decides which changes a partition records, and has it restored after a loss. Only its primary does either. One that
 * starts as the primary decides alone, and one that is promoted only adds, since its predecessor may come back.
 */
export class Serving {
  #own: OutboxRule | undefined;
  /** As it was last seen, for a server that has forgotten it. */
  #recorded: OutboxRule | undefined;
  #restore: Restore | undefined;
  #tokenAtLoss: string | undefined;
  #attempt = new AbortController();
  #work: Promise<void> | undefined;
  #isClosed = false;

  constructor(private readonly options: ServingOptions) {}

  get holdsLease(): boolean {
    const { token, leaseEndsAt } = this.options.partition;
    return token !== undefined && performance.now() < leaseEndsAt;
  }

  /** Called once, after the initial load. */
  async begin(rule: OutboxRule | undefined, restore?: Restore): Promise<void> {
    [this.#own, this.#restore] = [rule, restore];
    this.options.guard();
    const { signal } = this.#attempt;
    const first = this.options.partition.token ? this.#settle(true, signal) : this.#compare();
    this.#work = first.catch(() => {});
    await first.catch((error: unknown) => (signal.aborted && !this.#isClosed ? undefined : Promise.reject(error)));
  }

  noticeLoss(): void {
    this.#tokenAtLoss ??= this.options.partition.token;
    this.reconsider();
  }

  /** After a change of mode, or a loss. */
  reconsider(): void {
    this.#attempt.abort(deposedError());
    const { signal } = (this.#attempt = new AbortController());
    if (!this.#isClosed) this.#work &&= this.#work.then(() => this.#persist(signal));
  }

  async close(reason: Error): Promise<void> {
    this.#isClosed = true;
    this.#attempt.abort(reason);
    await this.#work;
  }

  async #persist(signal: AbortSignal): Promise<void> {
    const { partition, label, logger } = this.options;
    for (let pause = FIRST_PAUSE; partition.token && !signal.aborted; pause = Math.min(LONGEST_PAUSE, 2 * pause)) {
      try {
        return await this.#settle(false, signal);
      } catch (error) {
        if (!signal.aborted) logger.error({}, `${label} is not ready, and will be tried again: ${messageOf(error)}`);
        await sleep(pause, undefined, { signal }).catch(() => {});
      }
    }
  }

  async #compare(): Promise<void> {
    const { isReady, outbox } = await standingOf(this.options.partition.link);
    this.#recorded = outbox;
    if (!isReady || covers(outbox, this.#own)) return;
    this.#warn('has a primary that writes fewer types behind. Those of this process count once it is the primary.');
  }

  async #settle(decides: boolean, signal: AbortSignal): Promise<void> {
    const { partition } = this.options;
    const fence = partition.token;
    const standing = await standingOf(partition.link);
    signal.throwIfAborted();
    const recorded = standing.isLoaded ? standing.outbox : union(standing.outbox, this.#recorded);
    const rule = (this.#recorded = decides ? this.#own : union(recorded, this.#own));
    const json = { ...encodeServing(rule), fence };
    if (standing.lostUnder !== undefined || !(standing.isLoaded || decides)) {
      if (rule && !this.#restore) throw new Error('only a process that has its data source or endpoint can restore it');
      await this.#restoreWith(json, signal);
    } else if (!standing.isLoaded || !covers(rule, recorded) || !covers(recorded, rule)) {
      await partition.run('serve', json, { durable: true });
    }
    if (covers(this.#own, recorded)) return;
    this.#warn(
      decides
        ? 'has had types written behind that this process does not write. Their changes are no longer recorded.'
        : 'goes on recording changes that this process does not write behind, for a primary that does. ' +
            'To end that, stop all its processes and start this one first.',
    );
  }

  async #restoreWith(json: { fence: string | undefined }, signal: AbortSignal): Promise<void> {
    const store = this.options.newStore();
    const { partition } = store;
    const disconnect = (): void => store.disconnect(signal.reason as Error);
    signal.addEventListener('abort', disconnect);
    partition.token = json.fence;
    partition.onDeposed = this.options.partition.onDeposed;
    partition.history.onLoss = () => store.disconnect(new Error('The server has lost data again'));
    try {
      await this.#restore?.({ store, loss: this.#lossIn(await standingOf(partition.link)), signal });
      await partition.run('serve', { ...json, restored: true }, { durable: true });
      this.#tokenAtLoss = undefined;
    } finally {
      signal.removeEventListener('abort', disconnect);
      store.disconnect(new Error('The restoration has ended'));
    }
  }

  #lossIn({ lostUnder }: Standing): Restoration['loss'] {
    if (lostUnder === undefined) return undefined;
    return lostUnder === this.#tokenAtLoss ? 'own' : 'foreign';
  }

  #warn(what: string): void {
    this.options.logger.warn({}, `${this.options.label} ${what}`);
  }
}

function union(one: OutboxRule | undefined, other: OutboxRule | undefined): OutboxRule | undefined {
  if (!one || !other) return one ?? other;
  return { typeNames: one.typeNames && other.typeNames && [...new Set([...one.typeNames, ...other.typeNames])] };
}

function covers(wide: OutboxRule | undefined, narrow: OutboxRule | undefined): boolean {
  if (!wide || !narrow) return !narrow;
  return !wide.typeNames || (narrow.typeNames?.every((name) => wide.typeNames!.includes(name)) ?? false);
}
