import { BATCHES_UNDER_WAY, MOST_BYTES, nextBatchSize } from './batch-size.js';
import { type Answer, type Bundle, type Executor, NOT_STARTED } from './executor.js';
import type { Parcel } from './parcel.js';

interface Request {
  readonly jobs: readonly Parcel[];
  resolve(answer: Answer): void;
  reject(error: unknown): void;
}

/**
 * Joins the batches of several tasks while every thread is busy. Stopping one job ends its whole batch, so this is only
 * for tasks that nothing but the grid's own stop can end.
 */
export class Merger {
  #waiting: Request[] = [];
  /** The place of the first that has not been sent. */
  #next = 0;
  #underWay = 0;
  #batchSize = 1;

  constructor(
    private readonly executor: Executor,
    private readonly bundle: Bundle,
    private readonly signal: AbortSignal,
  ) {}

  run(jobs: readonly Parcel[]): Promise<Answer> {
    return new Promise((resolve, reject) => {
      this.#waiting.push({ jobs, resolve, reject });
      this.#fill();
    });
  }

  #fill(): void {
    const most = BATCHES_UNDER_WAY * Math.max(1, this.executor.size);
    while (this.#next < this.#waiting.length && this.#underWay < most) void this.#send(this.#take());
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
      const parcels = requests.flatMap(({ jobs }) => jobs);
      this.#share(await this.executor.run(this.bundle, parcels, this.signal, Infinity), requests);
    } catch (error) {
      // There is no node, no server or no grid, which holds for those that wait too.
      for (const request of [...requests, ...this.#waiting.slice(this.#next)]) request.reject(error);
      [this.#waiting, this.#next] = [[], 0];
    }
    this.#underWay--;
    this.#fill();
  }

  #share(answer: Answer, requests: readonly Request[]): void {
    if (answer.kind !== 'done') {
      // A thread reports a failure only for the first job of a batch.
      return requests.forEach((one, index) =>
        one.resolve(answer.kind === 'lost' || index === 0 ? answer : NOT_STARTED),
      );
    }
    this.#batchSize = nextBatchSize(this.#batchSize, answer);
    const timeOfEach = answer.took / Math.max(1, answer.results.length);
    let at = 0;
    for (const request of requests) {
      const results = answer.results.slice(at, (at += request.jobs.length));
      request.resolve({ kind: 'done', results, classes: answer.classes, took: timeOfEach * results.length });
    }
  }
}
