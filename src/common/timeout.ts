import { addAbortListener } from 'node:events';
import { startTimer } from './timer.js';

/**
 * Settles as `work` does, or, once the time is up, with what `onTimeout` returns or throws. Work that is given as
 * a function gets a signal that aborts then. Nobody waits for it after that, and its failure is dropped.
 */
export async function withTimeout<T, Late = undefined>(
  milliseconds: number,
  work: Promise<T> | ((signal: AbortSignal) => Promise<T>),
  onTimeout?: () => Late,
): Promise<T | Late> {
  const controller = new AbortController();
  let stopTimer = (): void => {};
  const expiry = new Promise<void>((resolve) => (stopTimer = startTimer(milliseconds, resolve)));
  try {
    const running = typeof work === 'function' ? work(controller.signal) : work;
    const inTime = await Promise.race([running.then((result) => ({ result })), expiry]);
    if (inTime) return inTime.result;
    controller.abort();
    return onTimeout?.() as Late;
  } finally {
    stopTimer();
  }
}

/** Whether `work` has ended in time, with or without success. */
export async function settlesWithin(milliseconds: number, work: Promise<unknown>): Promise<boolean> {
  return (await withTimeout(milliseconds, Promise.allSettled([work]))) !== undefined;
}

/** Settles as `work` does, or resolves to undefined once the signal aborts. Nobody waits for the work after that. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const listener = addAbortListener(signal, () => resolve(undefined));
    work.finally(() => listener[Symbol.dispose]()).then(resolve, reject);
  });
}
