import type { Done } from './executor.js';

/** A batch is sized to take about this many milliseconds, which hides the cost of sending it. */
const BATCH_TIME = 2;
const MOST_JOBS = 500;
const MOST_GROWTH = 8;

export const MOST_BYTES = 2 ** 20;
/** For each thread: one batch runs while the answer to another travels. */
export const BATCHES_UNDER_WAY = 2;

/** How many jobs to send together, judged by how long the last ones took. */
export function nextBatchSize(size: number, { results, took }: Done): number {
  if (results.length === 0) return size;
  const fitting = Math.floor((results.length * BATCH_TIME) / Math.max(took, 0.001));
  return Math.max(1, Math.min(fitting, MOST_GROWTH * size, MOST_JOBS));
}
