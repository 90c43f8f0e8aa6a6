import { type Answer, type Bundle, type Done, type Executor, NOT_STARTED } from './executor.js';
import type { Parcel } from './parcel.js';

/** How long a batch may stay silent after one of its tasks has been stopped, in milliseconds. It is then withdrawn. */
const GRACE = 250;

/** One task's part of a batch. */
export interface Request {
  readonly jobs: readonly Parcel[];
  readonly signal: AbortSignal;
  readonly deadline: number;
  resolve(answer: Answer): void;
  reject(error: unknown): void;
}

/** The jobs of several tasks in one message. Neither a long job nor a stop of one task reaches the others. */
export class SharedBatch {
  readonly #control = new AbortController();
  /** The request whose job has outlasted the thread's turn. All others have had their answers. */
  #holder: Request | undefined;
  #grace: NodeJS.Timeout | undefined;

  constructor(private readonly requests: readonly Request[]) {}

  /** Answers every request, unless the executor fails. */
  async run(executor: Executor, bundle: Bundle): Promise<Answer> {
    const { requests } = this;
    const { signal } = this.#control;
    const parcels = requests.flatMap(({ jobs }) => jobs);
    const deadline = Math.max(...requests.map((request) => request.deadline));
    const signals = new Set(requests.map((request) => request.signal));
    for (const one of signals) one.addEventListener('abort', this.#onStop);
    let answer: Answer = NOT_STARTED;
    try {
      answer = await executor.run(bundle, parcels, { signal, deadline, onHeldUp: this.#onHeldUp });
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      clearTimeout(this.#grace);
      for (const one of signals) one.removeEventListener('abort', this.#onStop);
    }
    this.#share(answer);
    return answer;
  }

  readonly #onHeldUp = (sofar: Done): void => {
    let jobs = 0;
    this.#holder = this.requests.find((request) => (jobs += request.jobs.length) > sofar.results.length);
    this.#share(sofar, this.#holder);
    clearTimeout(this.#grace);
    if (this.#holder?.signal.aborted) this.#control.abort();
  };

  /** Ending the batch may end a thread, so it first gets the chance to finish or to say whose job holds it up. */
  readonly #onStop = (): void => {
    const unanswered = this.#holder ? [this.#holder] : this.requests;
    if (unanswered.every(({ signal }) => signal.aborted)) this.#control.abort();
    else if (!this.#holder) this.#grace ??= setTimeout(() => this.#control.abort(), GRACE);
  };

  #share(answer: Answer, except?: Request): void {
    if (answer.kind !== 'done') {
      // A thread reports a failure only for the first job of a batch.
      return this.requests.forEach((one, index) =>
        one.resolve(answer.kind === 'lost' || index === 0 ? answer : NOT_STARTED),
      );
    }
    const timeOfEach = answer.took / Math.max(1, answer.results.length);
    let at = 0;
    for (const request of this.requests) {
      const results = answer.results.slice(at, (at += request.jobs.length));
      if (request === except) continue;
      request.resolve({ kind: 'done', results, classes: answer.classes, took: timeOfEach * results.length });
    }
  }
}
