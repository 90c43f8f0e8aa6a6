// A thread that spins cannot answer. It reports each result as it goes, so that those of other tasks can be had without it.
import { MessageChannel, type MessagePort, receiveMessageOnPort } from 'node:worker_threads';
import type { Done, OnHeldUp } from '../executor.js';

/** After this many milliseconds a thread starts no other job of its batch, so that other threads can share the rest. */
export const TURN = 20;
/** Longer than a turn, in milliseconds. */
const LOOK_INTERVAL = 50;

/** A thread's first message says only that its turn has begun. Each one after that is a Step. */
export type Step = readonly [result: Done['results'][number], classes: string[]];

/** Calls `onHeldUp` if the thread that has been given `port` is still at work after its turn. */
export function watchProgress(onHeldUp: OnHeldUp): { port: MessagePort; stop(): void } {
  const { port1, port2 } = new MessageChannel();
  let begunBy: number | undefined;
  const timer = setInterval(() => {
    if (begunBy === undefined) {
      if (receiveMessageOnPort(port1)) begunBy = performance.now();
      return;
    }
    const took = performance.now() - begunBy;
    if (took <= TURN) return;
    clearInterval(timer);
    const steps: Step[] = [];
    for (let next; (next = receiveMessageOnPort(port1));) steps.push(next.message as Step);
    onHeldUp({ kind: 'done', results: steps.map(([result]) => result), classes: steps.at(-1)?.[1] ?? [], took });
  }, LOOK_INTERVAL);
  return {
    port: port2,
    stop() {
      clearInterval(timer);
      port1.close();
    },
  };
}
