import type { Encoded } from './encoding.js';
import {
  BATCHES_IN_FLIGHT,
  MAX_BYTES,
  nextBatchSize,
  type Bundle,
  type Executor,
  NOT_STARTED,
  type Outcome,
  type RunOptions,
} from './executor.js';
import { type Request, SharedBatch } from './shared-batch.js';

/** Joins the batches of several tasks while every thread is busy. */
export class BatchMerger {
  #waiting: Request[] = [];
  /** The index of the first that has not been sent. */
  #next = 0;
  #inFlight = 0;
  #batchSize = 1;

  constructor(
    private readonly executor: Executor,
    private readonly bundle: Bundle,
  ) {}

  run(jobs: readonly Encoded[], { signal, deadline }: RunOptions): Promise<Outcome> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ jobs, signal, deadline, resolve, reject });
      this.#fill();
    });
  }

  #fill(): void {
    const most = BATCHES_IN_FLIGHT * Math.max(1, this.executor.size);
    while (this.#next < this.#waiting.length && this.#inFlight < most) {
      const requests: Request[] = [];
      for (const request of this.#take()) {
        if (request.signal.aborted) request.reject(request.signal.reason);
        else requests.push(request);
      }
      if (requests.length > 0) void this.#send(requests);
    }
  }

  #take(): Request[] {
    const first = this.#next;
    const share = Math.ceil((this.#waiting.length - first) / Math.max(1, this.executor.size));
    for (let jobs = 0, bytes = 0; this.#next < first + share; this.#next++) {
      const request = this.#waiting[this.#next]!;
      jobs += request.jobs.length;
      for (const encoded of request.jobs) bytes += encoded.length;
      if (this.#next > first && (jobs > this.#batchSize || bytes > MAX_BYTES)) break;
    }
    const taken = this.#waiting.slice(first, this.#next);
    if (2 * this.#next >= this.#waiting.length) [this.#waiting, this.#next] = [this.#waiting.slice(this.#next), 0];
    return taken;
  }

  async #send(requests: readonly Request[]): Promise<void> {
    this.#inFlight++;
    try {
      const outcome = await (requests.length === 1
        ? this.#runAlone(requests[0]!)
        : new SharedBatch(requests).run(this.executor, this.bundle));
      if (outcome.kind === 'done') this.#batchSize = nextBatchSize(this.#batchSize, outcome);
    } catch (error) {
      // There is no node, no server or no grid, which holds for those that wait too.
      for (const request of [...requests, ...this.#waiting.slice(this.#next)]) request.reject(error);
      [this.#waiting, this.#next] = [[], 0];
    }
    this.#inFlight--;
    this.#fill();
  }

  async #runAlone(request: Request): Promise<Outcome> {
    const outcome = await this.executor.run(this.bundle, request.jobs, request).catch((error: unknown) => {
      if (request.signal.aborted) return NOT_STARTED;
      throw error;
    });
    request.resolve(outcome);
    return outcome;
  }
}
