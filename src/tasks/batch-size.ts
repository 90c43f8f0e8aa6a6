import type { Results } from './executor.js';

/** A batch is sized to take about this many milliseconds, which hides the cost of sending it. */
const BATCH_TIME = 2;
const MAX_JOBS = 500;
const MAX_GROWTH = 8;

export const MAX_BYTES = 2 ** 20;
/** For each thread: one batch runs while the answer to another travels. */
export const BATCHES_IN_FLIGHT = 2;

/** How many jobs to send together, judged by how long the last ones took. */
export function nextBatchSize(size: number, { results, took }: Results): number {
  if (results.length === 0) return size;
  const fitting = Math.floor((results.length * BATCH_TIME) / Math.max(took, 0.001));
  return Math.max(1, Math.min(fitting, MAX_GROWTH * size, MAX_JOBS));
}
