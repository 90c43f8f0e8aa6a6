import { addAbortListener } from 'node:events';
import type { MaybePromise } from '../../../common/maybe-promise.js';
import { startTimer } from '../../../common/timer.js';
import { GridUnavailableError } from '../../errors.js';
import { type Call, type FindCall, type GridStore, locks, type SpaceStore, type StoredEntry } from '../store.js';

/** For how many milliseconds a server may be silent before a call that is past its timeout, or aborted, gives it up. */
const PATIENCE = { timedOut: 1000, aborted: 50 };
/** It checks several times, as the silent step may be another call's, or its reply wait for a blocked event loop. */
const CHECKS = 5;
const CHECK_INTERVAL = 50;

/**
 * Ends a call at its signal, or at a timeout that it `isTimed` by, even if the grid does not answer. While the grid
 * does, the call is left to end by itself, and so knows what it has done. Otherwise its transaction is rolled back.
 */
export function bounded<C extends Call | FindCall, T>(
  store: SpaceStore,
  call: C,
  work: (call: C) => MaybePromise<T>,
): MaybePromise<T> {
  const { signal, timeout, transaction, isTimed } = call;
  if (!store.onGrid || !(signal || isTimed || 'taken' in call)) return work(call);
  const controller = new AbortController();
  const stops: (() => void)[] = [];
  const outcome = new Promise<T>((resolve, reject) => {
    const giveUpWhenSilent = (patience: number, reason: () => unknown): void => {
      let silentChecks = 0;
      const timer = setInterval(() => {
        silentChecks = store.silence >= patience ? silentChecks + 1 : 0;
        if (silentChecks < CHECKS) return;
        const error = reason() as Error;
        if (!('access' in call) || locks(call)) transaction?.abort(error);
        reject(error);
      }, CHECK_INTERVAL);
      stops.push(() => clearInterval(timer));
    };
    signal?.throwIfAborted();
    if (signal) {
      const listener = addAbortListener(signal, () => {
        controller.abort(signal.reason);
        giveUpWhenSilent(PATIENCE.aborted, () => signal.reason);
      });
      stops.push(() => listener[Symbol.dispose]());
    }
    const late = () => new GridUnavailableError(`The grid has not answered within the call's timeout of ${timeout} ms`);
    if (isTimed) stops.push(startTimer(timeout, () => giveUpWhenSilent(PATIENCE.timedOut, late)));
    Promise.resolve(work({ ...call, signal: controller.signal })).then(resolve, reject);
  });
  return outcome
    .catch((error: unknown) => {
      // What is still under way must start nothing more.
      controller.abort(error);
      throw error;
    })
    .finally(() => stops.forEach((stop) => stop()));
}

/** The same for a read or take. A take outside a transaction that fails midway returns what it has by then. */
export function boundedFind<Found extends readonly (StoredEntry | undefined)[]>(
  store: GridStore,
  call: FindCall,
  find: (call: FindCall) => MaybePromise<Found>,
): MaybePromise<Found | StoredEntry[]> {
  if (call.access !== 'take' || call.transaction) return bounded(store, call, find);
  const taken = new Set<StoredEntry>();
  return Promise.resolve(bounded(store, { ...call, taken }, find)).catch((error: unknown) => {
    if (taken.size === 0) throw error;
    return [...taken];
  });
}

/** The pages of a call that locks nothing, each of which it waits for only until its signal aborts. */
export async function* boundedPages<T>(store: GridStore, call: FindCall, pages: AsyncIterator<T>): AsyncGenerator<T> {
  for (let page; !(page = await bounded(store, call, () => pages.next())).done;) yield page.value;
}
