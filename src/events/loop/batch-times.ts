/** The upper bounds of the histogram's buckets, in seconds. */
export const BATCH_TIME_BOUNDS: readonly number[] = [0.001, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60];

/** How long a container's batches took, from the call to the commit or the rollback. */
export class BatchTimes {
  count = 0;
  seconds = 0;
  /** How many batches fell under each bound, and under none before it. */
  readonly buckets: number[] = BATCH_TIME_BOUNDS.map(() => 0);

  record(milliseconds: number): void {
    const seconds = milliseconds / 1000;
    this.count++;
    this.seconds += seconds;
    const bucket = BATCH_TIME_BOUNDS.findIndex((bound) => seconds <= bound);
    if (bucket >= 0) this.buckets[bucket]!++;
  }
}
