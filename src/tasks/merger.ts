import { BATCHES_UNDER_WAY, MOST_BYTES, nextBatchSize } from './batch-size.js';
import { type Answer, type Bundle, type Executor, NOT_STARTED, type Oversight } from './executor.js';
import type { Parcel } from './parcel.js';
import { type Request, SharedBatch } from './shared-batch.js';

/** Joins the batches of several tasks while every thread is busy. */
export class Merger {
  #waiting: Request[] = [];
  /** The place of the first that has not been sent. */
  #next = 0;
  #underWay = 0;
  #batchSize = 1;

  constructor(
    private readonly executor: Executor,
    private readonly bundle: Bundle,
  ) {}

  run(jobs: readonly Parcel[], { signal, deadline }: Oversight): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ jobs, signal, deadline, resolve, reject });
      this.#fill();
    });
  }

  #fill(): void {
    const most = BATCHES_UNDER_WAY * Math.max(1, this.executor.size);
    while (this.#next < this.#waiting.length && this.#underWay < most) {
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
      for (const parcel of request.jobs) bytes += parcel.length;
      if (this.#next > first && (jobs > this.#batchSize || bytes > MOST_BYTES)) break;
    }
    const taken = this.#waiting.slice(first, this.#next);
    if (2 * this.#next >= this.#waiting.length) [this.#waiting, this.#next] = [this.#waiting.slice(this.#next), 0];
    return taken;
  }

  async #send(requests: readonly Request[]): Promise<void> {
    this.#underWay++;
    try {
      const answer = await (requests.length === 1
        ? this.#runAlone(requests[0]!)
        : new SharedBatch(requests).run(this.executor, this.bundle));
      if (answer.kind === 'done') this.#batchSize = nextBatchSize(this.#batchSize, answer);
    } catch (error) {
      // There is no node, no server or no grid, which holds for those that wait too.
      for (const request of [...requests, ...this.#waiting.slice(this.#next)]) request.reject(error);
      [this.#waiting, this.#next] = [[], 0];
    }
    this.#underWay--;
    this.#fill();
  }

  async #runAlone(request: Request): Promise<Answer> {
    const answer = await this.executor.run(this.bundle, request.jobs, request).catch((error: unknown) => {
      if (request.signal.aborted) return NOT_STARTED;
      throw error;
    });
    request.resolve(answer);
    return answer;
  }
}
