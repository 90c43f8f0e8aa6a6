// A thread that spins cannot answer. It reports each result as it goes, so that those of other tasks can be had without it.
import { MessageChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import type { OnSlowJob, Results } from '../executor.js';

/** After this many milliseconds a thread starts no other job of its batch, so that other threads can share the rest. */
export const TIME_SLICE = 20;
/** Longer than a time slice, in milliseconds. */
const POLL_INTERVAL = 50;

/** A thread's first message says only that its time slice has begun. Each one after that is a Step. */
export type Step = readonly [result: Results['results'][number], classes: string[]];

/** Calls `onSlowJob` if the thread that has been given `port` is still at work after its time slice. */
export function watchProgress(onSlowJob: OnSlowJob): { port: MessagePort; stop(): void } {
  const { port1, port2 } = new MessageChannel();
  let begunBy: number | undefined;
  const timer = setInterval(() => {
    if (begunBy === undefined) {
      if (receiveMessageOnPort(port1)) begunBy = performance.now();
      return;
    }
    const took = performance.now() - begunBy;
    if (took <= TIME_SLICE) return;
    clearInterval(timer);
    const steps: Step[] = [];
    for (let next; (next = receiveMessageOnPort(port1));) steps.push(next.message as Step);
    onSlowJob({ kind: 'done', results: steps.map(([result]) => result), classes: steps.at(-1)?.[1] ?? [], took });
  }, POLL_INTERVAL);
  return {
    port: port2,
    stop() {
      clearInterval(timer);
      port1.close();
    },
  };
}
